#include "profile/stopwatch.h"

#include <thread>

#include "base/log.h"

namespace cudart_lite_impl {
namespace {

// By stream id. Streams that share one merely wait for each other.
constinit std::atomic<bool> stream_turns[256];

}  // namespace

Laps::~Laps() {
  if (events.empty() || !context.is_alive()) return;
  for (CUevent event : events) {
    if (event != nullptr) clean_up("destroying an event", [&] { return cu::EventDestroy(event); });
  }
}

template <class Step>
void Stopwatch::attempt(Step step) {
  cudaError_t error = cudaSuccess;
  try {
    error = step();
  } catch (const std::bad_alloc&) {
    error = cudaErrorMemoryAllocation;
  }
  if (error != cudaSuccess) laps_ = nullptr;
  log_if_failed(error, "timing GPU work");
}

Stopwatch::Stopwatch(CUstream stream, size_t most_laps) {
  // The work itself reports a stream that is bad.
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (cu::StreamIsCapturing(stream, &status) == cudaSuccess && status == CU_STREAM_CAPTURE_STATUS_NONE)
    attempt([&] { return start(stream, most_laps); });
}

Stopwatch::~Stopwatch() {
  if (turn_ != nullptr) turn_->store(false, std::memory_order_release);
}

cudaError_t Stopwatch::start(CUstream stream, size_t most_laps) {
  laps_ = std::make_shared<Laps>();
  laps_->stream = stream;
  TRY(cu::CtxGetCurrent(&laps_->context.handle));
  TRY(cu::CtxGetId(laps_->context.handle, &laps_->context.id));
  TRY(cu::StreamGetId(stream, &laps_->stream_id));
  laps_->events.resize(most_laps + 1);
  for (CUevent& event : laps_->events) TRY(cu::EventCreate(&event, CU_EVENT_DEFAULT));
  take_turn();
  laps_->started = std::chrono::steady_clock::now();
  return cu::EventRecord.unordered(laps_->events[0], stream);
}

// The holder may be blocked in the driver until our own work has run, so we do not wait for ever.
void Stopwatch::take_turn() {
  constexpr auto kPatience = std::chrono::milliseconds(100);
  std::atomic<bool>& turn = stream_turns[laps_->stream_id % std::size(stream_turns)];
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (turn.exchange(true, std::memory_order_acquire)) {
    if (std::chrono::steady_clock::now() > deadline) return;
    std::this_thread::yield();
  }
  turn_ = &turn;
}

void Stopwatch::lap() {
  if (laps_ != nullptr)
    attempt([&] { return cu::EventRecord.unordered(laps_->events[++laps_->count], laps_->stream); });
}

}  // namespace cudart_lite_impl
