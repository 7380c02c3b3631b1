// A random program's resources, steps and frames.
#include "tests/random/program.h"

#include <cstring>
#include <string_view>
#include <thread>

namespace {

constexpr int kSteps = 10;

size_t buffer_capacity(unsigned seed) {
  if (seed % 8 == 7) return size_t{2600} << 10;
  return seed % 4 == 1 ? size_t{200} << 10 : size_t{8} << 10;
}

size_t interruption_rate(unsigned seed) { return std::array{1, 4, 12, 0, 30}[seed % 5]; }

}  // namespace

RandomProgram::RandomProgram(ProgramOptions options)
    : options_(std::move(options)),
      values_(options_.seed),
      script_(0),
      capacity_(buffer_capacity(options_.seed)),
      interruptions_in_100_(interruption_rate(options_.seed)) {
  const std::lock_guard lock(whole_device);
  cudartLiteSceneOptions first{};
  first.flags = options_.checked ? cudartLiteSceneChecked : 0;
  scenes_.emplace_back(first);
  scenes_.emplace_back();
  // Automatic frames would else go long without the built-in kernels.
  if (options_.seed % 3 == 0) {
    EXPECT_OK(cudartLiteScenePrepare(scenes_.back().handle()));
  }
  // Only streams that are alike can share a graph, so some programs have four such.
  const Lane::Kind middle = options_.seed % 4 == 2 ? Lane::kNonBlocking : Lane::kBlocking;
  const std::array kinds = {Lane::kLegacy, Lane::kPerThread, middle, middle, Lane::kNonBlocking, Lane::kNonBlocking};
  for (size_t i = 0; i < lanes_.size(); ++i) {
    create_lane(lanes_[i], kinds[i], static_cast<int>(options_.thread * lanes_.size() + i));
  }
  for (cudaEvent_t& event : events_) {
    EXPECT_OK(cudaEventCreateWithFlags(&event, &event == events_.data() ? cudaEventDisableTiming : cudaEventDefault));
  }
  for (cudaEvent_t& event : round_events_) {
    EXPECT_OK(cudaEventCreateWithFlags(&event, options_.seed % 2 == 0 ? cudaEventDisableTiming : cudaEventDefault));
  }
  EXPECT_OK(cudaDeviceSynchronize());
}

void RandomProgram::create_lane(Lane& lane, Lane::Kind kind, int slot) {
  const size_t bytes = kHotBytes + capacity_;
  lane.kind = kind;
  lane.slot = slot;
  if (kind == Lane::kPerThread) lane.stream = cudaStreamPerThread;
  if (kind >= Lane::kBlocking) {
    EXPECT_OK(cudaStreamCreateWithFlags(&lane.stream, kind == Lane::kBlocking ? 0 : cudaStreamNonBlocking));
  }
  EXPECT_OK(cudaMalloc(reinterpret_cast<void**>(&lane.device_buffer), bytes));
  EXPECT_OK(cudaMallocHost(reinterpret_cast<void**>(&lane.pinned_buffer), bytes));
  for (size_t i = 0; i < bytes; i += 61)
    memset(lane.pinned_buffer + i, static_cast<int>(i), std::min<size_t>(61, bytes - i));
  EXPECT_OK(cudaMemcpy(lane.device_buffer, lane.pinned_buffer, bytes, cudaMemcpyHostToDevice));
  // The default scene's slot has what the last program left.
  EXPECT_OK(cudaMemcpyToSymbol(kernels().slots, lane.pinned_buffer, kSlotBytes, slot * kSlotStride));
}

RandomProgram::~RandomProgram() {
  const std::lock_guard lock(whole_device);
  for (cudaEvent_t event : events_) EXPECT_OK(cudaEventDestroy(event));
  for (cudaEvent_t event : round_events_) EXPECT_OK(cudaEventDestroy(event));
  for (const Lane& lane : lanes_) {
    EXPECT_OK(lane.kind >= Lane::kBlocking ? cudaStreamDestroy(lane.stream) : cudaSuccess);
    EXPECT_OK(cudaFree(lane.device_buffer));
    EXPECT_OK(cudaFreeHost(lane.pinned_buffer));
  }
  scenes_.clear();
}

ProgramResult RandomProgram::run() {
  for (; step_ < kSteps && !testing::Test::HasFailure(); ++step_) run_step();
  const std::lock_guard lock(whole_device);
  CALL(cudaDeviceSynchronize());
  for (const Lane& lane : lanes_) {
    observe("a lane's pinned memory", lane.pinned_buffer, kHotBytes + capacity_);
    CALL(cudaMemcpy(lane.pinned_buffer, lane.device_buffer, kHotBytes + capacity_, cudaMemcpyDeviceToHost));
    observe("a lane's device memory", lane.pinned_buffer, kHotBytes + capacity_);
  }
  for (const cudart_lite::Scene& each : scenes_) {
    const auto inside = each.enter();
    unsigned ticks = 0;
    CALL(cudaMemcpyFromSymbol(&ticks, kernels().ticks, sizeof ticks));
    observe("a scene's ticks", &ticks, sizeof ticks);
  }
  return result_;
}

void RandomProgram::run_step() {
  script_ = Dice(~uint64_t{options_.seed} << 8 | (values_.one_in(5) ? 1 + values_.below(3) : 0));
  inject_failure();
  begin_frames();
  for (size_t left = 2 + script_.below(3) + (values_.one_in(4) ? 1 : 0); left != 0; --left) {
    const size_t chosen = script_.below(2 * scenes_.size());
    if (chosen < scenes_.size()) CALL(cudartLiteScenePush(scenes_[chosen].handle()));
    script_.one_in(4) ? run_rounds() : run_stretch();
    // It leaves the scene even if it fails.
    if (chosen < scenes_.size() && cudartLiteScenePop() != cudaSuccess) ++result_.repeated_calls;
    cudaGetLastError();
  }
  if (values_.one_in(2)) run_read_backs(lanes_[values_.below(lanes_.size())]);
  end_frames();
  if (!options_.failing.empty()) SIMULATOR(ClearInjections)();
}

// Calls that stay on a lane for a while, or that keep changing it.
void RandomProgram::run_stretch() {
  const size_t stay = script_.one_in(3) ? 2 : 25;
  Lane* lane = &lanes_[script_.below(lanes_.size())];
  for (size_t left = 1 + script_.below(40); left != 0; --left) {
    if (script_.one_in(stay)) lane = &lanes_[script_.below(lanes_.size())];
    if (script_.one_in(60)) run_read_backs(*lane);
    script_.one_in(30) ? run_loop(*lane) : any_call(*lane);
  }
}

void RandomProgram::run_loop(Lane& lane) {
  const size_t calls = 1 + script_.below(4);
  const Dice body = script_;
  for (size_t turns = 1 + values_.below(values_.one_in(10) ? 80 : 12); turns != 0; --turns) {
    script_ = body;
    for (size_t i = 0; i < calls; ++i) recordable_call(lane);
  }
}

void RandomProgram::any_call(Lane& lane) {
  script_.below(100) < interruptions_in_100_ ? interrupt(lane) : recordable_call(lane);
}

// Programs differ in how many of their calls are launches.
void RandomProgram::recordable_call(Lane& lane) {
  script_.below(10) < 3 + options_.seed % 3 * 3 ? launch_any(lane) : transfer(lane);
}

void RandomProgram::begin_frames() {
  const Framing framing = options_.framing;
  if (options_.thread == 0 && (framing == Framing::kAllStreams || framing == Framing::kNested)) {
    frames_.push_back(cudartLiteAllStreams);
  }
  // Automatic frames give way to explicit ones in some steps.
  if (framing == Framing::kAutomatic && step_ % 5 == 4)
    frames_.push_back(options_.thread == 0 && step_ % 2 == 0 ? cudartLiteAllStreams : lanes_.back().stream);
  // Each program leaves some lanes without a frame.
  Dice dice(options_.seed + 1);
  for (const Lane& lane : lanes_) {
    const bool wanted =
        framing == Framing::kNested ? dice.one_in(2) : framing == Framing::kEachStream && !dice.one_in(4);
    if (wanted && (lane.kind != Lane::kLegacy || options_.thread == 0)) frames_.push_back(lane.stream);
  }
  for (cudaStream_t stream : frames_) {
    // It submits what automatic frames hold, which may fail.
    for (size_t left = options_.failing.size(); cudartLiteFrameBegin(stream) != cudaSuccess; --left) {
      ASSERT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation) << cudartLiteGetErrorDetail();
      ASSERT_NE(left, 0U);
    }
  }
}

void RandomProgram::end_frames() {
  for (; !frames_.empty(); frames_.pop_back()) {
    const cudaError_t result = cudartLiteFrameEnd(frames_.back());
    if (result == cudaSuccess) continue;
    EXPECT_FALSE(options_.failing.empty()) << succeeded(result).message();
    result_.lost_work = true;
    cudaGetLastError();
  }
}

void RandomProgram::inject_failure() {
  Dice dice(uint64_t{options_.seed} << 32 | step_);
  for (const char* function : options_.failing) {
    if (dice.one_in(2))
      SIMULATOR(Inject)(function, 1 + dice.below(dice.one_in(2) ? 3 : 40), CUDA_ERROR_OUT_OF_MEMORY, false);
  }
}

cudartLiteScene_t RandomProgram::scene() const {
  cudartLiteScene_t current = nullptr;
  EXPECT_OK(cudartLiteSceneGetCurrent(&current));
  return current;
}

void RandomProgram::call(const char* text, const std::function<cudaError_t()>& body) {
  cudaError_t result = body();
  for (size_t left = options_.failing.size(); left != 0 && result == cudaErrorMemoryAllocation; --left) {
    ++result_.repeated_calls;
    cudaGetLastError();
    result = body();
  }
  // Only launches are ever wrong on purpose, by their block size or shared memory.
  const bool is_refused_launch = std::string_view(text).starts_with("cudaLaunchKernel") &&
                                 (result == cudaErrorInvalidValue || result == cudaErrorInvalidConfiguration ||
                                  result == cudaErrorCooperativeLaunchTooLarge);
  EXPECT_TRUE(result == cudaSuccess || is_refused_launch) << text << ": " << succeeded(result).message();
  EXPECT_EQ(cudaGetLastError(), result) << text;
  result_.seen.push_back({text, step_, static_cast<uint64_t>(result)});
}

cudaError_t RandomProgram::poll(const std::function<cudaError_t()>& query) {
  cudaError_t result = query();
  for (; result == cudaErrorNotReady; result = query()) std::this_thread::yield();
  return result;
}

void RandomProgram::observe(const char* what, const void* data, size_t bytes) {
  result_.seen.push_back({what, step_, std::hash<std::string_view>()({static_cast<const char*>(data), bytes})});
}

void RandomProgram::order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event = events_[script_.below(2)];
  CALL(cudaEventRecord(event, first));
  CALL(cudaStreamWaitEvent(second, event));
}

void RandomProgram::on_legacy_stream(const Lane& lane, const std::function<void()>& body) {
  if (lane.kind == Lane::kNonBlocking) order(lane.stream, nullptr);
  body();
  if (lane.kind == Lane::kNonBlocking) order(nullptr, lane.stream);
  if (lane.kind == Lane::kBlocking || lane.kind == Lane::kPerThread) follow_legacy_stream(lane);
}

// An event on a blocking stream does not wait for the legacy stream, as work does.
void RandomProgram::follow_legacy_stream(const Lane& lane) {
  CALL(cudaMemsetAsync(lane.device() + capacity_ - 1, step_, 1, lane.stream));
}
