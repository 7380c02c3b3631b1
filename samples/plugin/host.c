// An application that knows nothing of CUDA. It loads a plug-in, uses it and unloads it, twice.
#include <dlfcn.h>
#include <stdio.h>

typedef int Simulate(float acceleration, float* speed);

static int use_plugin(const char* path, float acceleration) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  Simulate* simulate = plugin != NULL ? (Simulate*)dlsym(plugin, "speed_after_a_second") : NULL;
  if (simulate == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 0;
  }
  float speed = 0;
  const int error = simulate(acceleration, &speed);
  dlclose(plugin);
  const int gone = dlopen(path, RTLD_NOW | RTLD_NOLOAD) == NULL;
  printf("%g m/s; the plug-in is %s\n", speed, gone ? "unloaded" : "still loaded");
  return error == 0 && speed == acceleration && gone;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s PLUGIN\n", argv[0]);
    return 2;
  }
  return use_plugin(argv[1], 10) && use_plugin(argv[1], 1.5f) ? 0 : 1;
}
