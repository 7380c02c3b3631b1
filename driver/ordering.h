// Lets every driver call submit the recorded work that it could observe, and outdate the graphs that it could change,
// without this layer knowing about frames.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "base/exit_gate.h"
#include "base/unheard_errors.h"
#include "driver/types.h"

namespace cudart_lite_impl {

// See functions.def.
enum class Ordering {
  kSetting,
  kUnloading,
  kOrdered,
  kStreamWait,
  kLocal,
  kLoading,
  kQueued,
  kStreamSetting,
  kQuery,
  kLocalQuery,
  kPassive
};

constexpr bool is_queued(Ordering ordering) {
  return ordering == Ordering::kQueued || ordering == Ordering::kStreamSetting;
}

constexpr bool may_wait(Ordering ordering) {
  return !is_queued(ordering) && ordering != Ordering::kQuery && ordering != Ordering::kLocalQuery &&
         ordering != Ordering::kPassive;
}

// Which frames a call must submit first.
struct CallOrder {
  // The streams whose work it could observe. kOwn is those of the thread's own frames.
  enum class Reach { kNone, kOwn, kStream, kAll };
  // A call that waits could wait for ever for work that spins on anything recorded. So could a loop of queries.
  enum class Waits { kNever, kByPolling, kMaybe };

  Reach reach;
  Waits waits;
  CUstream stream = nullptr;
  std::array<CUevent, 2> events{};  // the last that it names, or null
  bool waits_until_stream_is_idle = false;
};

// A call with one stream parameter orders against that stream. Any other may order against everything.
template <class... Parameters>
CallOrder order_of_call(Ordering ordering, Parameters... arguments) {
  CallOrder order{CallOrder::Reach::kStream, CallOrder::Waits::kMaybe};
  order.waits_until_stream_is_idle = ordering == Ordering::kStreamWait;
  if (is_queued(ordering)) order.waits = CallOrder::Waits::kNever;
  if (ordering == Ordering::kQuery || ordering == Ordering::kLocalQuery) order.waits = CallOrder::Waits::kByPolling;
  if ((std::is_same_v<Parameters, CUstream> + ... + 0) != 1) order.reach = CallOrder::Reach::kAll;
  if (ordering == Ordering::kLocal || ordering == Ordering::kLoading || ordering == Ordering::kLocalQuery)
    order.reach = CallOrder::Reach::kNone;
  [[maybe_unused]] const auto note = [&order]<class T>([[maybe_unused]] T argument) {
    if constexpr (std::is_same_v<T, CUstream>) order.stream = argument;
    if constexpr (std::is_same_v<T, CUevent>) order.events = {argument, order.events[0]};
  };
  (note(arguments), ...);
  return order;
}

// Frames set the hook before they first raise the count.
inline std::atomic<int> open_frame_count{0};
inline std::atomic<cudaError_t (*)(const CallOrder&)> frame_submit_hook{nullptr};

// A call shows itself, as an ActiveCall or a CallUnderWay, and then reads this count. A frame raises the count and then
// looks for calls. One sees the other only if no load passes a store, so the loads on both sides are seq_cst.
inline bool any_frame_is_open() { return open_frame_count.load() != 0; }
inline cudaError_t submit_frames_before(const CallOrder& order) {
  return any_frame_is_open() ? frame_submit_hook.load()(order) : cudaSuccess;
}

// Spans a call that is not recorded, and the submitting of frames before it.
class CallUnderWay {
 public:
  explicit CallUnderWay(const CallOrder& order) : weight_(weight_of(order.waits)) {
    if (weight_ != 0) counts_ += weight_;
  }
  CallUnderWay(const CallUnderWay&) = delete;
  CallUnderWay& operator=(const CallUnderWay&) = delete;
  ~CallUnderWay() {
    if (weight_ != 0) counts_ -= weight_;
  }

  // Other than a query.
  static bool any() { return counts_ != 0; }
  // What it waits for may depend on work that another thread has yet to launch, so a frame over all streams holds
  // nothing back meanwhile. A wait that has seen no such frame takes no lane's lock, so this is seq_cst too.
  static bool any_waits() { return counts_.load() >= kWaiting; }

 private:
  static constexpr uint64_t kWaiting = uint64_t{1} << 32;
  static uint64_t weight_of(CallOrder::Waits waits) {
    if (waits == CallOrder::Waits::kByPolling) return 0;
    return waits == CallOrder::Waits::kMaybe ? kWaiting : 1;
  }

  static inline std::atomic<uint64_t> counts_{0};
  const uint64_t weight_;
};

template <class Call>
cudaError_t call_after_frames(Ordering ordering, const CallOrder& order, const Call& call) {
  const CallUnderWay under_way(order);
  if (ordering == Ordering::kLoading) {
    const UnheardErrors unheard;
    (void)submit_frames_before(order);
  } else {
    TRY(submit_frames_before(order));
  }
  return call();
}

// Counts calls of one kind. What was built under one count is good for as long as the count stays.
class ChangeCount {
 public:
  // Spans a call, and the submitting of frames before it.
  class Change {
   public:
    explicit Change(ChangeCount& count) : count_(count) {
      ++count_.begun_;
      count_.latest_call_.store(ActiveCall::name(), std::memory_order_relaxed);
    }
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() { ++count_.finished_; }

   private:
    ChangeCount& count_;
  };

  // Nothing while a change is under way.
  std::optional<uint32_t> settled() const {
    const uint32_t finished = finished_;
    return finished == begun_ ? std::optional(finished) : std::nullopt;
  }
  // It acquires, so that what the caller then learns from the driver is no older than the count.
  uint32_t finished() const { return finished_.load(std::memory_order_acquire); }
  const char* latest_call() const { return latest_call_.load(std::memory_order_relaxed); }

 private:
  std::atomic<const char*> latest_call_{""};
  std::atomic<uint32_t> begun_{0};
  std::atomic<uint32_t> finished_{0};
};

inline constinit ChangeCount setting_changes;
inline constinit ChangeCount code_unloads;
inline constinit ChangeCount stream_setting_changes;

constexpr bool is_counted(Ordering ordering) {
  return ordering == Ordering::kSetting || ordering == Ordering::kUnloading || ordering == Ordering::kStreamSetting;
}
// For such an ordering.
inline ChangeCount& count_of(Ordering ordering) {
  if (ordering == Ordering::kSetting) return setting_changes;
  return ordering == Ordering::kUnloading ? code_unloads : stream_setting_changes;
}

}  // namespace cudart_lite_impl
