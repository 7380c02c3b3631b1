// The event calls of one context's frame over all streams. Those of a round that repeats are held, with the work
// between them, and become a graph's edges where fork_join.h allows it. All others go to the driver in their order.
#pragma once

#include <mutex>

#include "base/spin_lock.h"
#include "frames/fork_join.h"
#include "frames/sender.h"

namespace cudart_lite_impl {

// Thread-safe. The lock is held over driver calls. What cannot be sent is kept, and the next call tries again.
// A stream that it has been told of must get no other work until stop_following() has succeeded.
class HeldRounds {
 public:
  // What a stream lends until stop_following().
  struct Member {
    Sender* sender = nullptr;
    bool meets_legacy = false;
  };

  explicit HeldRounds(const ContextRef& context) : context_(context) {}
  HeldRounds(const HeldRounds&) = delete;
  HeldRounds& operator=(const HeldRounds&) = delete;
  ~HeldRounds() { forget(); }

  static bool any_is_following() { return followers_ != 0; }
  const ContextRef& context() const { return context_; }
  // Only a hint.
  bool is_busy() const { return lock_.is_taken(); }

  void start_frame();
  // The same, for a frame that goes on. It does nothing in the middle of rounds.
  void restart();
  // The host is about to give streams work that we cannot see, at a moment that we cannot know.
  void hold_nothing_in_this_frame() { may_hold_ = false; }

  // `before` is the stream's planned work since its last event call. If this returns true, it has copied that and taken
  // the call.
  bool hold(const EventWork& work, const Piece& before, Member member);
  cudaError_t send();
  // Makes a call that was not held, once its stream has been sent the `command_count` commands before it.
  Recorded make(const EventWork& work, size_t command_count);

  // For the report: the call that this thread is in is about to stop the following.
  void note_interruption();
  // Sends all, and forgets what it knows of streams and events.
  cudaError_t stop_following();
  bool follows(CUevent event);
  // Forgets without sending. Returns whether that has lost anything.
  bool give_up();
  // Changes whenever it has.
  uint32_t losses() const { return losses_; }

 private:
  bool may_follow();
  void look_at_new_side(const EventWork& work, size_t command_count);
  void note_graph_sent();
  void send_if_enough();
  cudaError_t send_all();
  cudaError_t send_calls(size_t calls, bool as_graph);
  cudaError_t send_one_by_one(size_t calls);
  bool send_graph(size_t calls);
  const StreamTraits* traits_of(const ForkJoin::Call& call) { return traits_[call.stream].of(call.work.stream); }
  void release_sent_calls();
  size_t commands_of(size_t calls) const;
  void forget();

  const ContextRef context_;
  static inline std::atomic<int> followers_{0};
  std::atomic<bool> may_hold_{false};
  std::atomic<uint32_t> losses_{0};

  SpinLock lock_;
  bool is_following_ = false;
  bool sees_every_call_ = false;
  ForkJoin order_;
  std::array<Member, ForkJoin::kMaxStreams> members_{};
  std::array<KnownTraits, ForkJoin::kMaxStreams> traits_{};
  Piece commands_;  // of the held calls
  size_t limit_ = 0;
  // Both are 0, except while they are sent or after that has failed.
  size_t sent_calls_ = 0;
  size_t sent_commands_ = 0;
  bool has_failed_ = false;
  bool owes_a_graph_ = false;  // a first round has been held in the hope of one
  uint32_t event_ends_ = 0;    // when `order_` was told which events to expect
  uint32_t calls_followed_ = 0;
  PendingSplit interruption_;
  // Kept for their capacity.
  std::vector<Command> nodes_;
  std::vector<Edge> edges_;
};

}  // namespace cudart_lite_impl
