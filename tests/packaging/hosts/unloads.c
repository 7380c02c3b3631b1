// Opens two plug-ins globally. The first must leave while the second stays, so the second took nothing from it.
#include <dlfcn.h>
#include <stdio.h>

static void* open_and_run(const char* path, const char* entry) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  return plugin != NULL && ((int (*)(void))dlsym(plugin, entry))() == 0 ? plugin : NULL;
}

int main(void) {
  void* first = open_and_run("./first.so", "first");
  if (first == NULL || open_and_run("./second.so", "second") == NULL) return puts("a plug-in failed"), 1;
  dlclose(first);
  if (dlopen("./first.so", RTLD_NOW | RTLD_NOLOAD) != NULL) return puts("the first plug-in is still loaded"), 1;
  return open_and_run("./second.so", "second") == NULL;
}
