#include "frames/held_rounds.h"

#include <utility>

#include "base/exit_gate.h"
#include "frames/plain_calls.h"

namespace cudart_lite_impl {
namespace {

// A longer run between two events pays for a graph launch of its own, and is better started at once.
constexpr size_t kLongestHeldRun = 32;
constexpr size_t kLargestLimit = 128;
constexpr size_t kMostHeldCommands = 512;

}  // namespace

void HeldRounds::start_frame() {
  const std::lock_guard guard(lock_);
  may_hold_ = true;
  sees_every_call_ = false;
  interruption_.drop();
  limit_ = kFirstPieceLimit;
}

void HeldRounds::restart() {
  const std::lock_guard guard(lock_);
  if (is_following_) return;
  may_hold_ = true;
  limit_ = kFirstPieceLimit;
}

// Another thread's call may reach a stream at any moment: one that is under way, or that began before the frame did.
bool HeldRounds::may_follow() {
  if (!may_hold_ || rounds_are_ruled_out) return false;
  sees_every_call_ = sees_every_call_ || !ActiveCall::any_on_another_thread();
  // This comes first, so that a call either is seen here or finds that it has to stop us. Both counts are seq_cst.
  if (!std::exchange(is_following_, true)) ++followers_;
  return sees_every_call_ && !CallUnderWay::any();
}

void HeldRounds::forget() {
  order_.clear();
  if (std::exchange(owes_a_graph_, false)) order_.expect_no_events();
  commands_.clear();
  for (KnownTraits& known : traits_) known.forget();
  sent_calls_ = sent_commands_ = 0;
  has_failed_ = false;
  calls_followed_ = 0;
  if (std::exchange(is_following_, false)) --followers_;
}

// A destroyed event's handle may come back for a timer, or in another context.
void HeldRounds::look_at_new_side(const EventWork& work, size_t command_count) {
  if (event_ends_ != event_ends) order_.expect_no_events();
  if (!order_.forks_a_new_side(work, command_count)) return;
  // Another thread's allocation on a new side does not stop us, and could reach it after the query.
  if (CallUnderWay::any()) return;
  const RelaxedCapture relaxed;
  if (cu::StreamQuery.unordered(work.stream) != cudaSuccess) return;
  order_.note_idle(work.stream);
  owes_a_graph_ = true;
}

void HeldRounds::note_graph_sent() {
  order_.expect_same_events();
  event_ends_ = event_ends;
  owes_a_graph_ = false;
}

bool HeldRounds::hold(const EventWork& work, const Piece& before, Member member) {
  if (before.commands.size() > kLongestHeldRun || !before.frees.empty()) return false;
  if (!std::ranges::all_of(before.commands, is_plain_kernel)) return false;
  const std::lock_guard guard(lock_);
  if (has_failed_ || !may_hold_ || commands_.commands.size() >= kMostHeldCommands) return false;
  commands_.reserve_for(before);
  look_at_new_side(work, before.commands.size());
  if (!order_.hold(work, before.commands.size())) return false;
  commands_.append(before);
  ++calls_followed_;
  const ForkJoin::Call& call = order_.held().back();
  members_[call.stream] = member;
  if (call.ends_a_round) send_if_enough();
  return true;
}

size_t HeldRounds::commands_of(size_t calls) const {
  size_t count = 0;
  for (const ForkJoin::Call& call : order_.held().first(calls)) count += call.command_count;
  return count;
}

// Like a stream's pieces, graphs start small to get the GPU going. They grow slowly, since branches run side by side,
// and so the GPU takes hardly longer over a round than we do.
void HeldRounds::send_if_enough() {
  const size_t calls = order_.count_graph_calls();
  if (calls == 0 || (commands_of(calls) < limit_ && calls < ForkJoin::kMaxHeldCalls / 2)) return;
  limit_ = std::clamp(limit_ + limit_ / 4, 2 * kFirstPieceLimit, kLargestLimit);
  // The calls are safe either way, and the next one hears of a failure.
  if (send_calls(calls, true) == cudaSuccess) release_sent_calls();
}

void HeldRounds::release_sent_calls() {
  commands_.drop_first(commands_of(sent_calls_));
  order_.release(std::exchange(sent_calls_, 0));
}

// Its nodes take their traits and their order with the legacy stream from the root, so all its streams must be alike.
bool HeldRounds::send_graph(size_t calls) {
  const ForkJoin::Call& last = order_.held()[calls - 1];
  const StreamTraits* const traits = traits_of(last);
  const auto is_like_root = [&](const ForkJoin::Call& call) {
    const StreamTraits* const own = traits_of(call);
    return own != nullptr && own->hash == traits->hash &&
           members_[call.stream].meets_legacy == members_[last.stream].meets_legacy;
  };
  if (traits == nullptr || !std::ranges::all_of(order_.held().first(calls), is_like_root)) return false;
  try {
    order_.plan_graph(calls, commands_.commands, nodes_, edges_);
  } catch (const std::bad_alloc&) {
    return false;
  }
  return nodes_.empty() ||
         members_[last.stream].sender->send_branches({commands_, nodes_, edges_}, order_.root(), *traits);
}

// Goes on from where the last try stopped, up to that many calls.
cudaError_t HeldRounds::send_calls(size_t calls, bool as_graph) {
  // However this try ends early, the next must not send as a graph what has gone already.
  has_failed_ = true;
  ScopedContext scope;
  TRY(scope.enter_if_alive(context_));
  const RelaxedCapture relaxed;
  if (as_graph && send_graph(calls)) {
    note_graph_sent();
    sent_calls_ = calls - 1;
    sent_commands_ = order_.held()[sent_calls_].command_count;
  }
  TRY(send_one_by_one(calls));
  has_failed_ = false;
  return cudaSuccess;
}

cudaError_t HeldRounds::send_one_by_one(size_t calls) {
  for (size_t first = commands_of(sent_calls_); sent_calls_ < calls; ++sent_calls_) {
    const ForkJoin::Call& call = order_.held()[sent_calls_];
    if (sent_commands_ < call.command_count) {
      const Run run{commands_, std::span(commands_.commands).subspan(first, call.command_count)};
      TRY(members_[call.stream].sender->send(run, sent_commands_, call.work.stream, traits_of(call)));
    }
    TRY(call_plainly(call.work));
    first += call.command_count;
    sent_commands_ = 0;
  }
  return cudaSuccess;
}

cudaError_t HeldRounds::send_all() {
  const size_t calls = order_.held().size();
  if (calls == 0) return cudaSuccess;
  if (const size_t in_graph = has_failed_ ? 0 : order_.count_graph_calls(); in_graph != 0)
    TRY(send_calls(in_graph, true));
  TRY(send_calls(calls, false));
  release_sent_calls();
  return cudaSuccess;
}

cudaError_t HeldRounds::send() {
  const std::lock_guard guard(lock_);
  return send_all();
}

Recorded HeldRounds::make(const EventWork& work, size_t command_count) {
  const std::lock_guard guard(lock_);
  // Another thread may have begun a round since send().
  if (send_all() != cudaSuccess) {
    may_hold_ = false;  // the stream's commands go unnoted
    return std::nullopt;
  }
  const bool follows = may_follow();
  interruption_.confirm();
  ++calls_followed_;
  const cudaError_t error = call_plainly(work);
  if (follows && error == cudaSuccess) {
    order_.note_made(work, command_count);
  } else {
    forget();
  }
  return error;
}

void HeldRounds::note_interruption() {
  constexpr uint32_t kShortestRound = 4;
  const std::lock_guard guard(lock_);
  if (std::exchange(calls_followed_, 0) >= kShortestRound) interruption_.note(Cause::kRoundsInterrupted);
}

cudaError_t HeldRounds::stop_following() {
  const std::lock_guard guard(lock_);
  TRY(send_all());
  forget();
  return cudaSuccess;
}

bool HeldRounds::follows(CUevent event) {
  const std::lock_guard guard(lock_);
  return order_.follows(event);
}

bool HeldRounds::give_up() {
  const std::lock_guard guard(lock_);
  const bool has_lost = !order_.held().empty();
  if (has_lost) ++losses_;
  forget();
  return has_lost;
}

}  // namespace cudart_lite_impl
