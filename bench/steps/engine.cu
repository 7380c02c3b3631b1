// Replays the engine's script with kernels of 4 us. Each call writes a place of its own and reads what came before it,
// on its stream or through an event. So the result has no race, and shows a broken order.
#include <algorithm>
#include <deque>

#include "bench/measure.h"
#include "bench/steps/engine_script.h"
#include "bench/steps/gpu_clock.h"
#include "bench/steps/relay.h"
#include "bench/steps/resources.h"
#include "bench/steps/shapes.h"
#include "cudart_lite/cudart_lite.h"

namespace {

constexpr long long kKernelNanoseconds = 4000;
constexpr double kPollLimitMicroseconds = 5e6;
constexpr int kArenaWords = 1 << 18;
constexpr int kLargestReadWords = 1 << 15;

template <unsigned Kernel>
__global__ void work(unsigned* to, const unsigned* latest, const unsigned* earlier, unsigned argument) {
  if (threadIdx.x != 0) return;
  const long long start = nanoseconds();
  to[blockIdx.x] = 3 * to[blockIdx.x] + 5 * *latest + *earlier + argument + Kernel;
  while (nanoseconds() - start < kKernelNanoseconds) {
  }
}

__global__ void post(volatile unsigned* to, unsigned ticket) { *to = ticket; }

using WorkKernel = void (*)(unsigned*, const unsigned*, const unsigned*, unsigned);

template <unsigned... Kernels>
WorkKernel choose(int kernel, std::integer_sequence<unsigned, Kernels...>) {
  static const WorkKernel kernels[] = {work<Kernels>...};
  return kernels[kernel];
}

// A stream and its memory. Places are taken downwards, so a long read from one covers only earlier ones.
struct Lane {
  unsigned* take(int words) { return latest -= words; }

  Stream stream = make_stream();
  Event event = make_event();
  DeviceWords arena{kArenaWords, 1};
  unsigned* latest = arena.get() + kArenaWords - kLargestReadWords;
  const unsigned* result = latest;  // of its last kernel, or of the last one that it waited for
  const unsigned* download = nullptr;
};

struct PlacedCall : EngineCall {
  unsigned* to = nullptr;
  const unsigned* from = nullptr;
  const unsigned* earlier = nullptr;
  cudaEvent_t event = nullptr;
};

class Engine : public Simulation {
 public:
  Engine(int threads, void (*flush)())
      : flush_(flush), relay_(threads, static_cast<int>(jobs_.size()), [this](int job) { run_job(job); }) {}

  cudaStream_t frame_stream() const override { return cudartLiteAllStreams; }

  void step(unsigned number) override {
    ticket_ = number + 1;
    relay_.run();
  }

  // Its events cross the points at which it must submit, and a capture's cannot.
  void step_with_graphs(unsigned) override { throw std::logic_error("the engine cannot be captured"); }
  void replay_graph() override { step_with_graphs(0); }

  void wait() override { require(cudaDeviceSynchronize()); }

  uint64_t checksum() override {
    uint64_t hash = hash_words(read_back_, pinned_.get(), pinned_used_);
    for (const Lane& lane : lanes_) hash = lane.arena.hash(hash);
    return hash;
  }

 private:
  using Job = std::vector<PlacedCall>;

  unsigned* take_pinned(int words) { return &pinned_[std::exchange(pinned_used_, pinned_used_ + words)]; }

  // A job ends where the engine turns to another stream.
  std::vector<Job> place_script() {
    std::vector<Job> jobs;
    for (const EngineCall& call : engine_script()) {
      if (jobs.empty() || jobs.back().back().stream != call.stream) jobs.emplace_back();
      jobs.back().push_back(place(call));
    }
    return jobs;
  }

  PlacedCall place(const EngineCall& call) {
    Lane& lane = lanes_[call.stream];
    const int words = (call.size + 15) / 16 * 4;
    switch (call.kind) {
      case EngineCall::kLaunch: {
        const unsigned* const latest = lane.latest;
        unsigned* const to = lane.take((call.size + 3) / 4 * 4);
        return {call, to, latest, std::exchange(lane.result, to)};
      }
      case EngineCall::kPost:
        posts_.push_back({call, take_pinned(16), lane.download});
        return posts_.back();
      case EngineCall::kPoll: {
        const PlacedCall posted = posts_.front();
        posts_.pop_front();
        return {call, posted.to, posted.from};
      }
      case EngineCall::kUpload:
        return {call, lane.take(words), take_pinned(words)};
      case EngineCall::kDownload: {
        unsigned* const to = take_pinned(words);
        lane.download = to;
        return {call, to, lane.result};
      }
      case EngineCall::kCopy:
      case EngineCall::kFill:
        return {call, lane.take(words), lane.result};
      case EngineCall::kRecord:
        recorded_ = &lane;
        return {call, nullptr, nullptr, nullptr, lane.event.get()};
      case EngineCall::kWait:
        lane.result = recorded_->result;
        return {call, nullptr, nullptr, nullptr, recorded_->event.get()};
      default:
        return {call, nullptr, lane.download};
    }
  }

  void run_job(int job) {
    for (const PlacedCall& call : jobs_[job]) run(call, lanes_[call.stream].stream.get());
    require(cudaGetLastError());
  }

  void run(const PlacedCall& call, cudaStream_t stream) {
    switch (call.kind) {
      case EngineCall::kLaunch: {
        const WorkKernel kernel = choose(call.kernel, std::make_integer_sequence<unsigned, kEngineKernels>());
        return kernel<<<call.size, 128, 0, stream>>>(call.to, call.from, call.earlier, ticket_);
      }
      case EngineCall::kPost:
        return post<<<1, 1, 0, stream>>>(call.to, ticket_);
      case EngineCall::kPoll:
        poll(call.to);
        return consume(call.from);
      case EngineCall::kUpload:
        *const_cast<unsigned*>(call.from) = read_back_ + ticket_;
        return require(cudaMemcpyAsync(call.to, call.from, call.size, cudaMemcpyHostToDevice, stream));
      case EngineCall::kDownload:
        return require(cudaMemcpyAsync(call.to, call.from, call.size, cudaMemcpyDeviceToHost, stream));
      case EngineCall::kCopy:
        return require(cudaMemcpyAsync(call.to, call.from, call.size, cudaMemcpyDeviceToDevice, stream));
      case EngineCall::kFill:
        return require(cudaMemsetAsync(call.to, 0, call.size, stream));
      case EngineCall::kRecord:
        return require(cudaEventRecord(call.event, stream));
      case EngineCall::kWait:
        return require(cudaStreamWaitEvent(stream, call.event));
      case EngineCall::kQuery:
        return static_cast<void>(cudaStreamQuery(stream));  // only to submit what is queued
      case EngineCall::kSynchronize:
        require(cudaStreamSynchronize(stream));
        return consume(call.from);
      case EngineCall::kThink:
        for (const Stopwatch watch; watch.microseconds() < call.size;) {
        }
    }
  }

  void poll(const volatile unsigned* posted) {
    flush_();
    for (const Stopwatch watch; *posted != ticket_;) {
      if (watch.microseconds() > kPollLimitMicroseconds) throw std::runtime_error("a post never arrived");
    }
  }

  void consume(const volatile unsigned* download) { read_back_ = 3 * read_back_ + *download; }

  Lane lanes_[kEngineStreams];
  PinnedWords pinned_ = make_pinned(2 * kArenaWords);
  int pinned_used_ = 0;
  std::deque<PlacedCall> posts_;
  const Lane* recorded_ = nullptr;
  const std::vector<Job> jobs_ = place_script();
  unsigned ticket_ = 0;
  unsigned read_back_ = 0;
  void (*flush_)();
  Relay relay_;
};

}  // namespace

Simulation* make_engine(int threads, void (*flush)()) { return new Engine(threads, flush); }
