// CUPTI's callbacks for the simulator. It sees no call by itself, so a test announces each.
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int site;
  const char* function_name;
  const void* function_parameters;
  void* return_value;
  const char* symbol_name;
  void* context;
} CallbackData;
typedef void (*Callback)(void* user_data, int domain, uint32_t id, const void* data);
enum { kEnter = 0, kExit = 1, kDriverDomain = 1, kAlreadySubscribed = 39 };

static Callback subscriber;

void announce_call(const char* symbol, const void* parameters, void* context) {
  for (int site = kEnter; site <= kExit && subscriber != NULL; ++site) {
    const CallbackData data = {site, symbol, parameters, NULL, NULL, context};
    subscriber(NULL, kDriverDomain, 0, &data);
  }
}

int cuptiSubscribe(void** handle, Callback callback, void* user_data) {
  (void)user_data;
  if (subscriber != NULL) return kAlreadySubscribed;
  subscriber = callback;
  *handle = &subscriber;
  return 0;
}

// The call stands for the one with which the library tries CUPTI out.
int cuptiEnableDomain(uint32_t enable, void* handle, int domain) {
  if (enable == 0 || handle != &subscriber || domain != kDriverDomain) return 1;
  announce_call("cuCtxGetCurrent", NULL, NULL);
  return 0;
}

int cuptiUnsubscribe(void* handle) {
  if (handle != &subscriber) return 1;
  subscriber = NULL;
  return 0;
}
