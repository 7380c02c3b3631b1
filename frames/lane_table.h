// Which lanes and shared frames are open, and the lanes that wait for their next frame.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <list>
#include <memory>
#include <tuple>

#include "base/global.h"
#include "frames/pace.h"
#include "frames/recorder.h"

namespace cudart_lite_impl {

// One stream in one frame. It keeps its graphs between frames.
struct Lane : Recorder {
  using Recorder::Recorder;

  std::atomic<bool> is_shared{false};    // part of a frame over all streams
  std::atomic<bool> meets_legacy{true};  // it and the legacy stream wait for each other
  Lane* next_on_thread = nullptr;        // if it is not shared
  // If it is automatic: when it was last given work, and by which thread.
  std::atomic<Moment> given_at{};
  std::atomic<const void*> giver{nullptr};
};
using SharedLane = std::shared_ptr<Lane>;

inline CUstream spelled_out(CUstream stream) { return stream != nullptr ? stream : CU_STREAM_LEGACY; }

// The lanes of this thread's own frames, the latest first.
inline constinit thread_local Lane* own_lanes = nullptr;

// Whether the stream and the legacy stream wait for each other. True if in doubt.
bool meets_legacy(CUstream stream);

struct LaneKey {
  uintptr_t stream = 0;
  ContextId context = 0;
  uintptr_t thread = 0;                              // of a per-thread stream
  auto operator<=>(const LaneKey&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0
};

inline LaneKey first_key_of(CUstream stream) { return {reinterpret_cast<uintptr_t>(stream)}; }

inline LaneKey key_of(CUstream stream, ContextId context) {
  return {reinterpret_cast<uintptr_t>(stream), context,
          reinterpret_cast<uintptr_t>(stream == CU_STREAM_PER_THREAD ? this_thread() : nullptr)};
}

struct OpenSharedFrame {
  std::shared_ptr<SharedFrame> shared;
  const void* thread;  // null for an automatic one
  bool is_closing = false;
};

// They fall only once the work has been submitted, so a call that skips a submission on their word acquires them.
inline std::atomic<int> shared_frame_count{0};
inline std::atomic<int> legacy_lane_count{0};

// The shared lanes that one thread has used last, so that it finds them again with no lock and no count of references.
// They may have closed since.
struct RecentLanes {
  const void* seat;
  std::array<SharedLane, 8> lanes{};
  size_t added = 0;
};
inline constinit thread_local RecentLanes* recent_lanes = nullptr;

struct LaneTable {
  SpinLock mutex;
  boost::container::flat_map<LaneKey, SharedLane> open;
  size_t own_lane_count = 0;     // of those that are open
  std::vector<SharedLane> idle;  // the longest unused first
  boost::container::flat_map<ContextId, OpenSharedFrame> shared_frames;
  std::vector<std::shared_ptr<SharedFrame>> kept;  // each context's, open or not, for its memory
  std::list<RecentLanes> recent;                   // one for each seat

  // The key must not be open. `frame` is null for a thread's own.
  const SharedLane& open_lane(CUstream stream, const ContextRef& context, const std::shared_ptr<SharedFrame>& frame);
  const std::shared_ptr<SharedFrame>& frame_for(const ContextRef& context);
  // Gives a lane for the caller to destroy once it has let go of the lock.
  SharedLane retire(const LaneKey& key);

  void release() {
    open_frame_count = 0;
    frame_hooks = nullptr;
    recent_lanes = nullptr;
    recent.clear();
    own_lane_count = 0;
    open = decltype(open)();
    idle = decltype(idle)();
    shared_frames = decltype(shared_frames)();
    kept = decltype(kept)();
  }
};

// Calls `visit` on each open lane that `wanted` picks, without holding the table's lock or allocating.
// With a `stream`, it looks only at that one's.
template <class Wanted, class Visit>
cudaError_t visit_lanes(CUstream stream, Wanted wanted, Visit visit) {
  LaneTable& table = global<LaneTable>();
  for (std::optional<LaneKey> done;;) {
    SharedLane lane;
    std::unique_lock lock(table.mutex);
    auto next = done ? table.open.upper_bound(*done) : table.open.lower_bound(first_key_of(stream));
    const auto has_ended = [&] {
      return next == table.open.end() || (stream != nullptr && next->second->stream() != stream);
    };
    while (!has_ended() && !wanted(*next->second)) ++next;
    if (has_ended()) return cudaSuccess;
    std::tie(done, lane) = *next;
    lock.unlock();
    TRY(visit(*lane));
  }
}

}  // namespace cudart_lite_impl
