// The calls of a random program that observe its work, order it, or change what a graph has built in.
#include <cstring>
#include <thread>

#include "tests/random/program.h"

namespace {

void stir_on_host(void* pinned) {
  for (size_t i = 0; i < kHotBytes; ++i) static_cast<unsigned char*>(pinned)[i] += i;
}

// Every thread's calls that a read-back could have waited in.
uint64_t simulated_waits() {
  uint64_t count = 0;
  for (const char* function : {"cuStreamSynchronize", "cuMemcpyDtoH", "cuMemcpyDtoHAsync"})
    count += SIMULATOR(Calls)(function);
  return count;
}

}  // namespace

void RandomProgram::interrupt(Lane& lane) {
  const size_t choice = script_.below(32);
  if (choice < 5) return read_back(lane);
  if (choice < 9) return on_legacy_stream(lane, [&] { blocking_transfer(lane); });
  if (choice < 12) return on_legacy_stream(lane, [&] { launch_stir(lane, lane.device_buffer, nullptr); });
  if (choice < 17) return borrow_from_another(lane);
  if (choice < 18) return time_a_launch(lane);
  if (choice < 20) return capture(lane);
  if (choice < 22) return on_another_thread(lane);
  if (choice < 23) return flush();
  if (choice < 24) return CALL(cudaLaunchHostFunc(lane.stream, stir_on_host, lane.pinned()));
  if (choice < 25) return CALL(cudaLaunchKernel(kernels().tick, 1, 2000, nullptr, 0, lane.stream));
  if (choice < 27) {
    // Either answer is right.
    cudaStreamQuery(lanes_[script_.below(lanes_.size())].stream);
    cudaEventQuery(events_[0]);
    cudaGetLastError();
    return;
  }
  change_something(lane);
}

// The dear ones come in a few steps only, which also leaves graphs to go stale.
void RandomProgram::change_something(const Lane& lane) {
  const size_t choice = script_.below(6);
  if (choice < 2) return set_kernel_attribute(lane);
  if (!values_.one_in(5)) return;
  const std::lock_guard lock(whole_device);
  const size_t setting = values_.below(3);
  if (choice == 2) return set_window(lane);
  if (choice == 3) return reload();
  if (choice == 4) return CALL(cudaDeviceSetLimit(cudaLimitStackSize, 1024 + 256 * setting));
  CALL(cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(setting)));
}

// Afterwards the lane is idle, so the host may also write to its pinned memory.
void RandomProgram::read_back(const Lane& lane) {
  const Ranges at = ranges();
  std::vector<char> pageable(at.bytes);
  char* host = script_.one_in(3) ? pageable.data() : lane.pinned() + at.to;
  CALL(cudaMemcpyAsync(host, lane.device() + at.from, at.bytes, cudaMemcpyDeviceToHost, lane.stream));
  wait_for(lane);
  observe("a read-back", host, at.bytes);
  observe("pinned memory after a wait", lane.pinned_buffer, 2 * kHotBytes);
  memset(lane.pinned() + at.from % kHotBytes, static_cast<int>(at.to), 9);
  if (script_.one_in(4)) CALL(cudaMemcpy(lane.pinned() + at.from, host, at.bytes, cudaMemcpyHostToHost));
}

// As a solver reads its residual. Now and then a call of any sort, on any lane, comes between two rounds.
void RandomProgram::run_read_backs(Lane& lane) {
  for (size_t left = 2 + script_.below(8); left != 0; --left) {
    if (script_.one_in(6)) any_call(lanes_[script_.below(lanes_.size())]);
    if (script_.one_in(12)) interrupt(lane);
    for (size_t calls = 1 + script_.below(3); calls != 0; --calls) recordable_call(lane);
    read_few_bytes(lane);
  }
  // Other threads keep the legacy stream busy.
  const bool must_be_idle = options_.failing.empty() && (options_.alone || lane.kind != Lane::kLegacy);
  if (script_.one_in(2) && must_be_idle) CALL(cudaStreamQuery(lane.stream));
}

// To pageable memory, so the call waits for all of the lane's work.
void RandomProgram::read_few_bytes(const Lane& lane) {
  std::array<char, 300> host{};
  const size_t bytes = values_.one_in(4) ? 1 + values_.below(host.size()) : 4 << values_.below(2);
  const char* from = lane.device_buffer + values_.below(2 * kHotBytes);
  const uint64_t waits = is_simulated() ? simulated_waits() : 0;
  if (lane.kind == Lane::kLegacy) {
    CALL(cudaMemcpy(host.data(), from, bytes, cudaMemcpyDeviceToHost));
  } else {
    CALL(cudaMemcpyAsync(host.data(), from, bytes, cudaMemcpyDeviceToHost, lane.stream));
  }
  if (is_simulated() && simulated_waits() == waits) ++result_.watched_reads;
  observe("a few bytes", host.data(), host.size());
  observe("pinned memory after a few bytes", lane.pinned_buffer, 2 * kHotBytes);
}

void RandomProgram::wait_for(const Lane& lane) {
  cudaEvent_t event = events_[script_.below(2)];
  const size_t choice = script_.below(8);
  if (choice == 0) return CALL(poll([&] { return cudaStreamQuery(lane.stream); }));
  if (choice == 1) {
    const std::lock_guard lock(whole_device);
    return CALL(cudaDeviceSynchronize());
  }
  if (choice > 4) return CALL(cudaStreamSynchronize(lane.stream));
  CALL(cudaEventRecord(event, lane.stream));
  if (choice == 2) return CALL(cudaEventSynchronize(event));
  if (choice == 3) return CALL(poll([&] { return cudaEventQuery(event); }));
  CALL(cudaStreamWaitEvent(lanes_.back().stream, event));
  CALL(cudaStreamSynchronize(lanes_.back().stream));
}

void RandomProgram::borrow_from_another(const Lane& lane) {
  const Lane& other = lanes_[script_.below(lanes_.size())];
  order(other.stream, lane.stream);
  launch_stir(lane, other.device_buffer, lane.stream);
  CALL(cudaMemcpyAsync(lane.device(), other.device() + 129, 64, cudaMemcpyDeviceToDevice, lane.stream));
  order(lane.stream, other.stream);
}

void RandomProgram::time_a_launch(const Lane& lane) {
  float milliseconds = -1;
  CALL(cudaEventRecord(events_[1], lane.stream));
  launch_stir(lane, lane.device_buffer, lane.stream);
  CALL(cudaEventRecord(events_[2], lane.stream));
  CALL(cudaEventSynchronize(events_[2]));
  CALL(cudaEventElapsedTime(&milliseconds, events_[1], events_[2]));
  EXPECT_GE(milliseconds, 0);
}

// The graph runs twice, so work that missed it or also ran by itself shows. Some captures spread to a second stream.
void RandomProgram::capture(const Lane& lane) {
  // Other threads use the legacy stream, which a blocking stream's capture forbids.
  const bool may_capture = lane.kind == Lane::kNonBlocking || (lane.kind != Lane::kLegacy && options_.alone);
  if (!may_capture || !options_.failing.empty()) return;
  const std::lock_guard lock(whole_device);
  const auto mode =
      options_.alone && script_.one_in(2) ? cudaStreamCaptureModeGlobal : cudaStreamCaptureModeThreadLocal;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  CALL(cudaStreamBeginCapture(lane.stream, mode));
  launch_stir(lane, lane.device_buffer, lane.stream);
  transfer_on_device(lane);
  if (cudaStream_t side = lanes_.back().stream; side != lane.stream && script_.one_in(2)) {
    order(lane.stream, side);
    launch_stir(lane, lane.device_buffer, side);
    order(side, lane.stream);
  }
  transfer_rows(lane, true);
  CALL(cudaStreamEndCapture(lane.stream, &graph));
  // Until they are recorded again, the events belong to the capture.
  for (cudaEvent_t event : events_) CALL(cudaEventRecord(event, lane.stream));
  CALL(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  for (int i = 0; i < 2; ++i) CALL(cudaGraphLaunch(exec, lane.stream));
  CALL(cudaGraphExecDestroy(exec));
  CALL(cudaGraphDestroy(graph));
}

// As a job system hands a stream from thread to thread. The per-thread stream cannot be handed on, so there the other
// thread reaches its work through the legacy stream.
void RandomProgram::on_another_thread(Lane& lane) {
  if (script_.one_in(2)) return query_on_another_thread(lane);
  cudartLiteScene_t inside = scene();
  Lane borrowed = lane;
  if (lane.kind == Lane::kPerThread) borrowed.stream = cudaStreamLegacy;
  std::jthread([&] {
    if (inside != nullptr) CALL(cudartLiteScenePush(inside));
    for (size_t left = 1 + script_.below(6); left != 0; --left) recordable_call(borrowed);
    if (script_.one_in(2)) read_back(borrowed);
    if (inside != nullptr) cudartLiteScenePop();
  }).join();
  if (lane.kind == Lane::kPerThread) follow_legacy_stream(lane);
}

// The query submits the launch before it, and the launch after it must still come second.
void RandomProgram::query_on_another_thread(const Lane& lane) {
  launch_stir(lane, lane.device_buffer, lane.stream);
  std::jthread([&] { cudaStreamQuery(lane.kind == Lane::kPerThread ? cudaStreamLegacy : lane.stream); }).join();
  launch_stir(lane, lane.device_buffer, lane.stream);
  read_back(lane);
}

void RandomProgram::set_window(const Lane& lane) {
  if (lane.kind < Lane::kBlocking) return;
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {lane.device_buffer, values_.below(2) * kHotBytes, 1, cudaAccessPropertyNormal,
                              cudaAccessPropertyStreaming};
  CALL(cudaStreamSetAttribute(lane.stream, cudaStreamAttributeAccessPolicyWindow, &value));
}

// Only in a scene of its own, where no other program sees it. The launch may then be allowed or not.
void RandomProgram::set_kernel_attribute(const Lane& lane) {
  if (scene() == nullptr) return;
  const auto setting = static_cast<int>(values_.below(3));
  const void* kernel = kernels().reverse;
  switch (script_.below(3)) {
    case 0:
      return CALL(
          cudaFuncSetAttribute(kernels().stir[0], cudaFuncAttributePreferredSharedMemoryCarveout, 50 * setting));
    case 1:
      return CALL(cudaFuncSetCacheConfig(kernels().stir[1], static_cast<cudaFuncCache>(setting)));
    default:
      CALL(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 20000 + 30000 * setting));
      launch_reverse(lane, 49600);
  }
}

void RandomProgram::reload() {
  if (scene() == nullptr) return;
  const std::string code = read_file(built_file(values_.one_in(2) ? "revision2.fatbin" : "revision3.fatbin"));
  CALL(cudartLiteSceneReloadImage(scene(), image_holding(scene(), kernels().tick), code.data(), code.size()));
}

// It changes nothing, so it is not noted. Another thread's frame over every stream may be open or not.
void RandomProgram::flush() {
  const size_t choice = values_.below(8);
  if (!frames_.empty()) {
    const cudaError_t result = cudartLiteFrameFlush(frames_[choice % frames_.size()]);
    EXPECT_TRUE(result == cudaSuccess || !options_.failing.empty()) << succeeded(result).message();
  } else if (options_.framing == Framing::kAllStreams || options_.framing == Framing::kAutomatic) {
    cudartLiteFrameFlush(cudartLiteAllStreams);
  }
  cudaGetLastError();
}
