#include "frames/read_back.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <utility>

#include "driver/captures.h"

namespace cudart_lite_impl {
namespace {

constinit std::atomic<bool> has_pool_that_trims{false};

// Tells the lane of a read-back's wait. One that fails may have printed nothing, so it ends the streak.
class Reading {
 public:
  explicit Reading(Lane& lane) : lane_(lane), may_watch_(lane.begin_read()) {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() {
    if (has_ended_) return;
    lane_.break_streak();
    end_after_driver();
  }

  bool may_watch() const { return may_watch_; }
  // False if another call has come meanwhile.
  bool may_end_without_driver() {
    has_ended_ = true;
    return lane_.end_read(/*has_waited_in_driver=*/false);
  }
  void end_after_driver() {
    if (!std::exchange(has_ended_, true)) lane_.end_read(/*has_waited_in_driver=*/true);
  }

 private:
  Lane& lane_;
  const bool may_watch_;
  bool has_ended_ = false;
};

// They never come after a fault, and beside a longer wait the driver's is no slower.
bool come_soon(std::span<PostedByte> posted) {
  constexpr std::chrono::microseconds kPatience{100};
  constexpr uint32_t kLooksBetweenTimes = 1024;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  uint32_t looks = 0;
  for (PostedByte& each : posted) {
    while ((std::atomic_ref(each).load(std::memory_order_acquire) & kHasCome) == 0) {
      if (++looks % kLooksBetweenTimes == 0 && std::chrono::steady_clock::now() > deadline) return false;
    }
  }
  return true;
}

// The driver waits as the context's flags say, and reports faults.
cudaError_t submit_and_wait(Lane& lane, CUstream stream, std::span<PostedByte> posted) {
  Reading reading(lane);
  return call_after_frames(Ordering::kStreamWait, order_of_call(Ordering::kStreamWait, stream), [&] {
    if (!posted.empty() && reading.may_watch() && come_soon(posted) && reading.may_end_without_driver())
      return cudaSuccess;
    TRY(cu::StreamSynchronize.unordered(stream));
    reading.end_after_driver();
    return cudaSuccess;
  });
}

}  // namespace

// The bytes stop in pinned memory of ours, because after a failure the copy stays recorded and may run later.
Recorded read_back(Lane& lane, const MemoryWork& work, Transfer transfer) {
  StagingLease stop;
  if (!lane.has_work() || !lane.has_transfer_kernels() || any_capture_is_open()) return std::nullopt;
  const RelaxedCapture relaxed;
  const size_t posted_count = lane.is_in_streak() && work.width <= kMostPostedBytes ? work.width : 0;
  if (stop.take(lane.context(), std::max(work.width, posted_count * sizeof(PostedByte))) != cudaSuccess)
    return std::nullopt;
  const std::span posted(reinterpret_cast<PostedByte*>(stop.memory()), posted_count);
  std::ranges::fill(posted, 0);
  transfer.to = to_device_pointer(stop.memory());
  transfer.is_private = true;
  const uint32_t losses = lane.losses();
  if (!(posted.empty() ? lane.record(transfer, work) : lane.record_post(transfer))) return std::nullopt;
  if (const cudaError_t error = submit_and_wait(lane, work.stream, posted); error != cudaSuccess) {
    lane.keep(stop);
    return error;
  }
  if (lane.losses() != losses) return fail(cudaErrorUnknown, "the copy was lost with a frame's other work");
  if (posted.empty()) memcpy(work.to, stop.memory(), work.width);
  std::ranges::transform(posted, static_cast<uint8_t*>(work.to),
                         [](PostedByte each) { return static_cast<uint8_t>(each); });
  return cudaSuccess;
}

void note_free_to(CUmemoryPool pool) {
  if (a_wait_may_trim_a_pool()) return;
  const RelaxedCapture relaxed;  // asking would otherwise spoil a capture
  cuuint64_t kept = 0;
  cuuint64_t reserved = 0;
  if (cu::MemPoolGetAttribute.unordered(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept) != cudaSuccess ||
      cu::MemPoolGetAttribute.unordered(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) != cudaSuccess) {
    return;
  }
  if (reserved > kept) has_pool_that_trims.store(true, std::memory_order_relaxed);
}

bool a_wait_may_trim_a_pool() { return has_pool_that_trims.load(std::memory_order_relaxed); }

}  // namespace cudart_lite_impl
