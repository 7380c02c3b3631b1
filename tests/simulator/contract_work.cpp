// Launches, streams, events and faults: what the simulator and a real driver agree on.
#include <chrono>

#include "tests/simulator/fixture.h"

namespace {

using Launches = DriverTest;
using Streams = DriverTest;
using Events = DriverTest;

TEST_F(Launches, ImpossibleShapesFailAtTheCall) {
  CUfunction bounded = nullptr;
  OK(cuModuleGetFunction(&bounded, module_, "bounded"));
  const auto launch = [&](unsigned grid_y, unsigned block_x, unsigned block_z, unsigned shared) {
    return cuLaunchKernel(bounded, 1, grid_y, 1, block_x, 1, block_z, shared, nullptr, nullptr, nullptr);
  };
  OK(launch(1, 128, 1, 49152));
  FAILS(launch(0, 1, 1, 0), INVALID_VALUE);
  FAILS(launch(65536, 1, 1, 0), INVALID_VALUE);
  FAILS(launch(1, 129, 1, 0), INVALID_VALUE);
  FAILS(launch(1, 1, 65, 0), INVALID_VALUE);
  FAILS(launch(1, 1, 1, 49153), INVALID_VALUE);
  OK(cuFuncSetAttribute(bounded, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 49153));
  OK(launch(1, 1, 1, 49153));
  FAILS(cuLaunchCooperativeKernel(bounded, 100000, 1, 1, 32, 1, 1, 0, nullptr, nullptr), COOPERATIVE_LAUNCH_TOO_LARGE);
  FAILS(launch_append(nullptr, 0, 0, nullptr), INVALID_HANDLE);
  FAILS(cuLaunchKernel(append_, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), INVALID_VALUE);
}

TEST_F(Launches, ArgumentsMayComeInOneBufferWhichIsCopied) {
  struct {
    unsigned* target;
    unsigned digit;
  } arguments = {word_, 3};
  size_t size = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, blocking_, nullptr, 0};
  OK(cuLaunchKernelEx(&config, append_, nullptr, extra));
  arguments.digit = 4;
  OK(cuLaunchKernelEx(&config, append_, nullptr, extra));
  size = 13;
  FAILS(cuLaunchKernelEx(&config, append_, nullptr, extra), LAUNCH_OUT_OF_RESOURCES);
  OK(cuCtxSynchronize());
  EXPECT_EQ(*word_, 34U);
}

TEST_F(Streams, TheLegacyStreamIsOrderedAgainstBlockingOnes) {
  OK(append(1, blocking_));
  OK(append(2, nullptr));
  OK(append(3, CU_STREAM_PER_THREAD));
  OK(append(4, nullptr));
  OK(append(5, blocking_));
  OK(cuStreamSynchronize(blocking_));
  EXPECT_EQ(*word_, 12345U);
}

TEST_F(Streams, TheLegacyStreamIsBusyWhileABlockingOneIs) {
  const Gate gate(blocking_);
  FAILS(cuStreamQuery(nullptr), NOT_READY);
  OK(cuStreamQuery(independent_));
}

TEST_F(Streams, ANonBlockingStreamPassesTheLegacyOne) {
  const Gate gate(nullptr);
  OK(append(1, independent_));
  OK(cuStreamSynchronize(independent_));
  EXPECT_EQ(*word_, 1U);
}

TEST_F(Streams, PollingEndsOnceTheWorkCanFinish) {
  Gate gate(blocking_);
  OK(append(1, blocking_));
  for (int i = 0; i < 20; ++i) FAILS(cuStreamQuery(blocking_), NOT_READY);
  gate.open();
  while (cuStreamQuery(blocking_) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
  EXPECT_EQ(*word_, 1U);
}

TEST_F(Streams, ADestroyedStreamFinishesItsWork) {
  CUstream stream = nullptr;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(append(1, stream));
  OK(cuStreamDestroy(stream));
  OK(cuCtxSynchronize());
  EXPECT_EQ(*word_, 1U);
}

TEST_F(Streams, FlagsAreCheckedAndPrioritiesClamped) {
  CUstream stream = nullptr;
  int greatest = 0;
  int priority = 0;
  FAILS(cuStreamCreate(&stream, 2), INVALID_VALUE);
  FAILS(cuStreamDestroy(CU_STREAM_LEGACY), INVALID_HANDLE);
  OK(cuCtxGetStreamPriorityRange(nullptr, &greatest));
  OK(cuStreamCreateWithPriority(&stream, 0, -99));
  OK(cuStreamGetPriority(stream, &priority));
  EXPECT_EQ(priority, greatest);
  OK(cuStreamDestroy(stream));
}

TEST_F(Streams, HostFunctionsRunElsewhereUnpromptedAndMayNotCallTheDriver) {
  struct Seen {
    std::thread::id thread;
    std::atomic<CUresult> result = CUDA_SUCCESS;
  } seen;
  const auto note = [](void* data) {
    static_cast<Seen*>(data)->thread = std::this_thread::get_id();
    static_cast<Seen*>(data)->result = cuCtxSynchronize();
  };
  OK(cuLaunchHostFunc(blocking_, note, &seen));
  while (seen.result == CUDA_SUCCESS) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  FAILS(seen.result.load(), NOT_PERMITTED);
  EXPECT_NE(seen.thread, std::this_thread::get_id());
}

TEST_F(Events, AWaitIsForTheRecordingAtTheTimeOfTheCall) {
  CUevent event = nullptr;
  OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  OK(append(1, independent_));
  OK(cuEventRecord(event, independent_));
  OK(cuStreamWaitEvent(blocking_, event, 0));
  OK(cuEventRecord(event, blocking_));
  OK(cuEventDestroy(event));
  OK(append(2, blocking_));
  OK(cuStreamSynchronize(blocking_));
  EXPECT_EQ(*word_, 12U);
}

TEST_F(Events, MeasureTheTimeBetweenThem) {
  CUevent start = nullptr;
  CUevent end = nullptr;
  float milliseconds = 0;
  FAILS(cuEventCreate(&start, CU_EVENT_INTERPROCESS), INVALID_VALUE);
  OK(cuEventCreate(&start, 0));
  OK(cuEventCreate(&end, 0));
  OK(cuEventQuery(start));
  FAILS(cuEventElapsedTime(&milliseconds, start, end), INVALID_HANDLE);
  OK(cuEventRecord(start, blocking_));
  OK(cuEventSynchronize(start));
  Gate gate(blocking_);
  OK(cuEventRecord(end, blocking_));
  FAILS(cuEventElapsedTime(&milliseconds, start, end), NOT_READY);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  gate.open();
  OK(cuEventSynchronize(end));
  OK(cuEventElapsedTime(&milliseconds, start, end));
  EXPECT_GT(milliseconds, 4);
  OK(cuEventDestroy(start));
  OK(cuEventDestroy(end));
}

TEST_F(Launches, AFaultOutlastsAResetAndOnlyCallbacksRunAfterIt) {
  in_new_process([&] {
    static std::atomic<bool> host_function_ran = false;
    static std::atomic<CUresult> status = CUDA_SUCCESS;
    OK(launch_append(append_, 0, 1, blocking_));
    cuLaunchHostFunc(
        blocking_, [](void*) { host_function_ran = true; }, nullptr);
    const CUresult added = cuStreamAddCallback(
        blocking_, [](CUstream, CUresult seen, void*) { status = seen; }, nullptr, 0);
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    // A real GPU may have faulted before the callback was added.
    while (added == CUDA_SUCCESS && status == CUDA_SUCCESS) std::this_thread::yield();
    FAILS(added == CUDA_SUCCESS ? status.load() : added, ILLEGAL_ADDRESS);
    EXPECT_FALSE(host_function_ran);
    CUdeviceptr address = 0;
    CUdevice device = 0;
    FAILS(cuMemAlloc(&address, 4), ILLEGAL_ADDRESS);
    FAILS(cuStreamDestroy(independent_), ILLEGAL_ADDRESS);
    FAILS(cuModuleUnload(module_), ILLEGAL_ADDRESS);
    OK(cuCtxGetDevice(&device));
    OK(cuDevicePrimaryCtxReset(0));
    FAILS(cuDevicePrimaryCtxRetain(&context_, 0), ILLEGAL_ADDRESS);
    FAILS(create_context(&context_), ILLEGAL_ADDRESS);
  });
}

}  // namespace
