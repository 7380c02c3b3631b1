// Streams, events, callbacks and host functions.
#include <atomic>
#include <chrono>

#include "tests/conformance/binds_context.h"
#include "tests/conformance/cases.h"

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void store(int* p) { *p = 1; }

static cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

static cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, flags);
  return event;
}

static void do_nothing(void*) {}

// What a stream callback was called with.
struct Called {
  cudaStream_t stream = reinterpret_cast<cudaStream_t>(-1);
  int status = -1;
  int times = 0;
};

static void note_call(cudaStream_t stream, cudaError_t status, void* data) {
  Called& called = *static_cast<Called*>(data);
  called = {stream, status, called.times + 1};
}

CASE(create_and_describe) {
  cudaStream_t stream = nullptr;
  unsigned flags = 9;
  int priority = 9, greatest = 0;
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaStreamGetFlags(stream, &flags));
  SHOW(cudaStreamGetPriority(stream, &priority));
  VALUE(flags);
  VALUE(priority);
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  SHOW(cudaStreamGetFlags(stream, &flags));
  VALUE(flags);
  SHOW(cudaStreamDestroy(stream));
  cudaDeviceGetStreamPriorityRange(nullptr, &greatest);
  for (int wanted : {-1, -1000, 1000}) {
    SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, wanted));
    SHOW(cudaStreamGetPriority(stream, &priority));
    VALUE(priority == greatest ? -1000 : priority);
    cudaStreamDestroy(stream);
  }
  for (cudaStream_t builtin : {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
    SHOW(cudaStreamGetFlags(builtin, &flags));
    SHOW(cudaStreamGetPriority(builtin, &priority));
    VALUE(flags);
    VALUE(priority);
    SHOW(cudaStreamSynchronize(builtin));
    SHOW(cudaStreamQuery(builtin));
  }
}

CASE(bad_stream_arguments) {
  cudaStream_t stream = new_stream();
  const cudaStream_t before = stream;
  SHOW(cudaStreamCreateWithFlags(&stream, 2));
  SHOW(cudaStreamCreateWithPriority(&stream, 0x80, 0));
  VALUE(stream == before);
  SHOW(cudaStreamCreate(nullptr));
  SHOW(cudaStreamCreateWithFlags(nullptr, 0));
  SHOW(cudaStreamCreateWithPriority(nullptr, 0, 0));
  SHOW(cudaStreamGetFlags(before, nullptr));
  SHOW(cudaStreamGetPriority(before, nullptr));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamDestroy(cudaStreamLegacy));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
}

#if CUDART_VERSION >= 12080
CASE(stream_identity) {
  const cudaStream_t stream = new_stream();
  unsigned long long own = 0, zero = 0, legacy = 0, per_thread = 0;
  SHOW_ON_NEW_THREAD(cudaStreamGetId(stream, &own));
  SHOW(cudaStreamGetId(nullptr, &zero));
  SHOW(cudaStreamGetId(cudaStreamLegacy, &legacy));
  SHOW(cudaStreamGetId(cudaStreamPerThread, &per_thread));
  VALUE(own == zero);
  VALUE(zero == legacy);
  VALUE(zero == per_thread);
  SHOW(cudaStreamGetId(stream, nullptr));
  int device = -1;
  SHOW_BINDING(cudaStreamGetDevice(stream, &device));
  VALUE(device);
  SHOW_BINDING(cudaStreamGetDevice(nullptr, &device));
}
#endif

CASE(attributes) {
  const cudaStream_t stream = new_stream(), copy = new_stream();
  void* memory = nullptr;
  cudaMalloc(&memory, 4096);
  cudaStreamAttrValue value = {}, read = {};
  value.accessPolicyWindow = {memory, 4096, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW(cudaStreamCopyAttributes(copy, stream));
  SHOW(cudaStreamGetAttribute(copy, cudaStreamAttributeAccessPolicyWindow, &read));
  VALUE(read.accessPolicyWindow.base_ptr == memory);
  VALUE(read.accessPolicyWindow.num_bytes);
  VALUE(read.accessPolicyWindow.hitRatio * 100);
  VALUE(read.accessPolicyWindow.hitProp);
  value.syncPolicy = cudaSyncPolicyYield;
  SHOW(cudaStreamSetAttribute(nullptr, cudaStreamAttributeSynchronizationPolicy, &value));
  SHOW(cudaStreamCopyAttributes(copy, nullptr));
  SHOW(cudaStreamGetAttribute(copy, cudaStreamAttributeSynchronizationPolicy, &read));
  VALUE(read.syncPolicy);
  for (int id = 0; id < 18; ++id) {
    const cudaError_t got = cudaStreamGetAttribute(stream, static_cast<cudaStreamAttrID>(id), &read);
    const cudaError_t set = cudaStreamSetAttribute(stream, static_cast<cudaStreamAttrID>(id), &read);
    SINCE(12090) printf("~attribute %d: get %d, set %d\n", id, got, set);
  }
  cudaGetLastError();
  SHOW(cudaStreamGetAttribute(stream, static_cast<cudaStreamAttrID>(99), &read));
  SHOW(cudaStreamSetAttribute(stream, static_cast<cudaStreamAttrID>(99), &value));
}

CASE(events_order_streams) {
  const cudaStream_t first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
  int* number = nullptr;
  cudaMallocHost(&number, sizeof *number);
  *number = 0;
  cudaEvent_t start = nullptr, stop = nullptr;
  SHOW(cudaEventCreate(&start));
  SHOW(cudaEventCreateWithFlags(&stop, cudaEventBlockingSync));
  append_digit<<<1, 1, 0, first>>>(number, 1);
  SHOW(cudaEventRecord(start, first));
  SHOW(cudaStreamWaitEvent(second, start));
  append_digit<<<1, 1, 0, second>>>(number, 2);
  SHOW(cudaEventRecordWithFlags(stop, second, cudaEventRecordDefault));
  SHOW(cudaStreamWaitEvent(nullptr, stop));
  append_digit<<<1, 1>>>(number, 3);
  SHOW(cudaEventRecord(stop));
  SHOW(cudaStreamDestroy(second));
  SHOW(cudaEventSynchronize(stop));
  VALUE(*number);
  SHOW(cudaEventQuery(stop));
  float ms = -1;
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  VALUE(ms >= 0);
  SHOW(cudaEventDestroy(start));
  SHOW(cudaEventDestroy(stop));
}

CASE(bad_event_arguments) {
  cudaEvent_t event = nullptr;
  const cudaEvent_t unrecorded = new_event(), timed = new_event(), untimed = new_event(cudaEventDisableTiming);
  float ms = -1;
  SHOW(cudaEventCreate(nullptr));
  SHOW(cudaEventCreateWithFlags(nullptr, 0));
  SHOW(cudaEventCreateWithFlags(&event, 8));
  SHOW(cudaEventCreateWithFlags(&event, 0x80));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  SHOW(cudaEventQuery(unrecorded));
  SHOW(cudaEventSynchronize(unrecorded));
  SHOW(cudaStreamWaitEvent(nullptr, unrecorded));
  cudaEventRecord(timed);
  cudaEventRecord(untimed);
  cudaDeviceSynchronize();
  SHOW(cudaEventElapsedTime(&ms, timed, unrecorded));
  SHOW(cudaEventElapsedTime(&ms, timed, untimed));
  SHOW(cudaEventElapsedTime(&ms, nullptr, timed));
  SHOW(cudaEventElapsedTime(nullptr, timed, timed));
  VALUE(ms);
  SHOW(cudaEventRecordWithFlags(timed, nullptr, 8));
  SHOW(cudaEventRecordWithFlags(timed, nullptr, cudaEventRecordExternal));
  SHOW(cudaStreamWaitEvent(nullptr, timed, 8));
  SHOW(cudaStreamWaitEvent(nullptr, timed, cudaEventWaitExternal));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventQuery(nullptr));
  SHOW(cudaEventSynchronize(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaStreamWaitEvent(nullptr, nullptr));
}

// Holds its stream until the flag is set, or for a second.
static void wait_for_flag(void* flag) {
  for (int i = 0; i < 1000 && !*static_cast<std::atomic<bool>*>(flag); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

CASE(not_ready_is_not_a_last_error) {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t event = new_event();
  std::atomic<bool> open{false};
  float ms = 0;
  cudaLaunchHostFunc(stream, wait_for_flag, &open);
  cudaEventRecord(event, stream);
  SHOW(cudaEventElapsedTime(&ms, event, event));
  SHOW(cudaEventQuery(event));
  SHOW(cudaStreamQuery(stream));
  open = true;
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamQuery(stream));
}

CASE(callbacks) {
  const cudaStream_t own = new_stream();
  for (cudaStream_t stream : {own, cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
    Called called;
    SHOW(cudaStreamAddCallback(stream, note_call, &called, 0));
    SHOW(cudaStreamSynchronize(stream));
    VALUE(called.stream == stream);
    VALUE(called.status);
    VALUE(called.times);
  }
  Called called;
  SHOW(cudaStreamAddCallback(own, note_call, &called, 1));
  SHOW(cudaStreamAddCallback(own, nullptr, nullptr, 0));
  SHOW(cudaDeviceSynchronize());
  VALUE(called.times);
}

CASE(host_functions) {
  int* number = nullptr;
  cudaMallocHost(&number, sizeof *number);
  *number = 0;
  append_digit<<<1, 1>>>(number, 4);
  SHOW(cudaLaunchHostFunc(
      nullptr, [](void* p) { *static_cast<int*>(p) *= 2; }, number));
  append_digit<<<1, 1>>>(number, 5);
  SHOW(cudaStreamSynchronize(nullptr));
  VALUE(*number);
  SHOW(cudaLaunchHostFunc(nullptr, nullptr, nullptr));
  SHOW(cudaDeviceSynchronize());
}

CASE(calls_from_a_new_thread) {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  unsigned flags = 0;
  int priority = 0;
  float ms = 0;
  Called called;
  cudaStreamAttrValue value = {};
  SHOW_BINDING(cudaStreamCreate(&stream));
  SHOW_BINDING(cudaEventCreate(&event));
  SHOW_ON_NEW_THREAD(cudaStreamGetFlags(stream, &flags));
  SHOW_ON_NEW_THREAD(cudaStreamGetPriority(stream, &priority));
  SHOW_ON_NEW_THREAD(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  SHOW_BINDING(cudaEventRecord(event, stream));
  SHOW_ON_NEW_THREAD(cudaStreamWaitEvent(stream, event));
  SHOW_BINDING(cudaEventSynchronize(event));
  SHOW_BINDING(cudaEventQuery(event));
  SINCE(13000) SHOW_BINDING(cudaEventElapsedTime(&ms, event, event));
  SHOW_BINDING(cudaLaunchHostFunc(stream, do_nothing, nullptr));
  SHOW_BINDING(cudaStreamAddCallback(stream, note_call, &called, 0));
  SHOW_ON_NEW_THREAD(cudaStreamSynchronize(stream));
  SHOW_ON_NEW_THREAD(cudaStreamQuery(stream));
  SHOW_BINDING(cudaStreamSynchronize(nullptr));
  SHOW_BINDING(cudaStreamQuery(nullptr));
  SHOW_ON_NEW_THREAD(cudaEventDestroy(event));
  SHOW_ON_NEW_THREAD(cudaStreamDestroy(stream));
}

// Last, because it leaves the context unusable.
CASE(after_a_fault) {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t event = new_event();
  store<<<1, 1, 0, stream>>>(nullptr);
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventRecord(event, stream));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventDestroy(event));
  SHOW(cudaStreamDestroy(stream));
  cudaDeviceProp prop;
  SHOW(cudaGetDeviceProperties(&prop, 0));
}
