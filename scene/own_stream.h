// A scene's own stream 0, and the other streams that work inside the scene goes to.
//
// Stream 0 is a blocking stream, so the driver orders it with the legacy stream: a call that is not mapped is slow, but
// right. The order that the legacy stream has with blocking streams is made here, with an event each time that the
// scene's work changes sides.
#pragma once

#include <array>
#include <atomic>
#include <boost/container/flat_set.hpp>
#include <mutex>
#include <vector>

#include "cudart_lite/cudart_lite.h"
#include "driver/context.h"

namespace cudart_lite_impl {

inline std::atomic<bool> own_streams_are_used{false};

// Walks the scenes that may know a stream, as their own or another, starting from null. Gives null at the end.
cudartLiteScene_t next_scene_knowing(CUstream stream, cudartLiteScene_t previous);

// Thread-safe. It never waits for the GPU with its lock held.
class OwnStream {
 public:
  explicit OwnStream(cudartLiteScene_t scene) : scene_(scene) {}
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream();

  // Makes the stream in `context`, which is current, unless it is there already. Those of an earlier one are gone.
  cudaError_t open_in(const ContextRef& context);
  bool is_open_in(ContextId context) const { return context_id_.load(std::memory_order_acquire) == context; }
  // The latest that was made, whose context may have ended.
  CUstream get() const { return zero_.load(std::memory_order_acquire); }
  bool is_alive() { return context().is_alive(); }

  // These need its context to be current, and take get() in place of stream 0.

  // Around a call that adds to a stream. end_work() follows only a success.
  cudaError_t begin_work(CUstream stream);
  void end_work(CUstream stream) noexcept;
  // Takes a stream that was created inside the scene, until forget().
  cudaError_t adopt(CUstream stream, unsigned flags);
  // Within a call that may draw the stream into a capture, during which its earlier work cannot be waited for.
  cudaError_t mark_work_before_capture(CUstream stream);
  // Makes what comes next on stream 0, an event or a wait included, follow the legacy stream's work, whoever gave it.
  cudaError_t follow_legacy_stream();
  // As cudaStreamQuery, cudaStreamSynchronize and cudaDeviceSynchronize.
  cudaError_t query(CUstream stream);
  cudaError_t wait_for(CUstream stream);
  cudaError_t wait_for_all();

  // These two need no context. The first is for a thread that leaves the scene, and the second for a stream that ends.
  void give_back_borrowed();
  cudaError_t forget(CUstream stream);
  // For a thread that ends inside the scene, whose per-thread stream the driver may have let go already. It calls no
  // driver.
  void disown_per_thread_stream();

 private:
  // One that was created elsewhere is borrowed. It could be destroyed unseen, so it is kept only while its borrower is
  // inside.
  struct Other {
    CUstream stream = nullptr;
    const void* borrower = nullptr;
    bool is_blocking = false;
    bool is_behind = true;  // stream 0 has work that this has not waited for
    bool is_ahead = false;  // and the other way round
    int calls = 0;          // under way
  };

  ContextRef context();
  cudaError_t make_known(CUstream stream);
  Other* find(CUstream stream);
  cudaError_t borrow(CUstream stream, Other*& other);
  template <class Visit>
  cudaError_t visit_those_ahead(Visit visit);
  cudaError_t order(CUstream first, CUstream then);
  bool legacy_is_ahead() const { return legacy_calls_ != followed_legacy_calls_; }
  cudaError_t open_stand_in(bool is_blocking, Other*& stand_in);
  cudaError_t leave_to_stand_in(const Other& other);
  template <class Wanted>
  cudaError_t drop_others(Wanted wanted);
  cudaError_t gather_all(CUstream& last);
  static CUstream end_of(const Other& other);

  const cudartLiteScene_t scene_;
  std::atomic<ContextId> context_id_{kNoContext};
  std::atomic<CUstream> zero_{nullptr};
  std::atomic<bool> has_had_others_{false};  // until then, work on stream 0 takes no lock
  std::atomic<uint64_t> legacy_calls_{0};    // inside the scene
  std::atomic<uint64_t> followed_legacy_calls_{0};
  std::mutex mutex_;
  ContextRef context_;
  CUevent event_ = nullptr;
  std::vector<Other> others_;
  // What next_scene_knowing() has for this scene. A stream stays when it is given back, so that a loan allocates once.
  boost::container::flat_set<CUstream> known_;
  // Streams of ours that wait for the work on those that were dropped: non-blocking ones, and blocking ones.
  std::array<Other, 2> stand_ins_;
};

}  // namespace cudart_lite_impl
