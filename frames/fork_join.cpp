#include "frames/fork_join.h"

#include <bitset>
#include <numeric>
#include <tuple>

namespace cudart_lite_impl {
namespace {

using Clock = ForkJoin::Clock;
using Call = ForkJoin::Call;

bool is_wait(const EventWork& work) { return work.kind == EventWork::Kind::kWait; }

bool covers(const Clock& later, const Clock& earlier) {
  return std::ranges::equal(later, earlier, std::ranges::greater_equal());
}

bool follows_commands_of(const Call& later, const Call& earlier) {
  return later.clock[earlier.stream] >= earlier.clock[earlier.stream];
}

// The commands of one call.
struct Branch {
  const Call* call;
  uint32_t first_command;
  uint32_t depth;  // more than that of every branch that it follows
  uint32_t last_node = 0;
};
using Branches = boost::container::static_vector<Branch, ForkJoin::kMaxHeldCalls>;

Branches sorted_branches(std::span<const Call> calls) {
  Branches branches;
  uint32_t next_command = 0;
  for (const Call& call : calls) {
    if (call.command_count != 0)
      branches.push_back({&call, next_command, std::accumulate(call.clock.begin(), call.clock.end(), 0U)});
    next_command += call.command_count;
  }
  std::ranges::sort(branches, {}, [](const Branch& branch) {
    return std::tuple(branch.depth, reinterpret_cast<uintptr_t>(branch.call->work.stream));
  });
  return branches;
}

// Leaves out the edges that others imply.
void add_edges_into(uint32_t node, const Call& call, std::span<const Branch> earlier, std::vector<Edge>& edges) {
  Clock implied{};
  for (auto each = earlier.rbegin(); each != earlier.rend(); ++each) {
    const Call& other = *each->call;
    if (!follows_commands_of(call, other) || implied[other.stream] >= other.clock[other.stream]) continue;
    edges.push_back({each->last_node, node});
    std::ranges::transform(implied, other.clock, implied.begin(), std::ranges::max);
  }
}

}  // namespace

size_t ForkJoin::find_stream(CUstream handle) const {
  return std::ranges::find(streams_, handle, &Stream::handle) - streams_.begin();
}

size_t ForkJoin::find_event(CUevent handle) const {
  return std::ranges::find(events_, handle, &Event::handle) - events_.begin();
}

void ForkJoin::clear() {
  streams_.clear();
  events_.clear();
  held_.clear();
}

void ForkJoin::expect_same_events() {
  expected_events_.clear();
  for (const Event& event : events_) {
    if (event.is_awaited) expected_events_.push_back(event.handle);
  }
}

bool ForkJoin::is_expected(CUevent handle) const { return std::ranges::count(expected_events_, handle) != 0; }

bool ForkJoin::forks_a_new_side(const EventWork& work, uint32_t command_count) const {
  return is_wait(work) && command_count == 0 && find_stream(work.stream) == streams_.size() &&
         streams_.size() != kMaxStreams && follows(work.event) && is_expected(work.event);
}

// Returns the call's clock.
Clock ForkJoin::advance(size_t stream, size_t event, const EventWork& work, uint32_t command_count) {
  Clock& clock = streams_[stream].clock;
  // The first step stands for all that the stream was given before we followed it.
  if (command_count != 0 || clock[stream] == 0) ++clock[stream];
  const Clock before = clock;
  if (is_wait(work)) {
    if (event != events_.size()) {
      for (size_t i = 0; i < streams_.size(); ++i) clock[i] = std::max(clock[i], events_[event].clock[i]);
      events_[event].is_awaited = true;
    }
    ++clock[stream];
  } else {
    events_[event] = {work.event, static_cast<uint8_t>(stream), clock, 0, events_[event].is_awaited};
  }
  return before;
}

void ForkJoin::note_made(const EventWork& work, uint32_t command_count) {
  if (find_stream(work.stream) == kMaxStreams || find_event(work.event) == kMaxEvents) clear();
  const size_t stream = find_stream(work.stream);
  const size_t event = find_event(work.event);
  if (stream == streams_.size()) streams_.push_back({work.stream});
  if (event == events_.size() && !is_wait(work)) events_.push_back({work.event});
  advance(stream, event, work, command_count);
}

// The event marks the end of its stream so far.
bool ForkJoin::starts_a_round(size_t stream, const Event& event) const {
  return stream != event.stream && event.clock == streams_[event.stream].clock;
}

bool ForkJoin::continues_a_round(size_t stream, const Event& event, const EventWork& work,
                                 uint32_t command_count) const {
  if (is_wait(work) && event.recorded_by == 0 && !covers(start_, event.clock)) return false;
  if (stream == root_ || streams_[stream].has_held_calls) return true;
  const bool had_joined = start_[stream] == streams_[stream].clock[stream] && command_count == 0;
  return had_joined && is_wait(work) && event.clock[root_] >= start_[root_];
}

bool ForkJoin::hold(const EventWork& work, uint32_t command_count) {
  const size_t stream = find_stream(work.stream);
  const size_t event = find_event(work.event);
  if (stream == streams_.size() || held_.size() == kMaxHeldCalls) return false;
  if (event != events_.size()) return hold_followed(stream, event, work, command_count);
  // Nothing is known of an earlier recording, so only a new one can be held.
  if (is_wait(work) || held_.empty() || event == kMaxEvents || !is_expected(work.event)) return false;
  held_.reserve(kMaxHeldCalls);  // so that nothing below throws
  events_.push_back({.handle = work.event, .is_awaited = true});
  const bool is_held = hold_followed(stream, event, work, command_count);
  events_.back().is_awaited = false;  // that was only a hope, and it may be a timer now
  if (!is_held) events_.pop_back();
  return is_held;
}

bool ForkJoin::hold_followed(size_t stream, size_t event, const EventWork& work, uint32_t command_count) {
  const Event recording = events_[event];
  if (held_.empty()) {
    if (!starts_a_round(stream, recording)) return false;
    root_ = recording.stream;
    start_ = recording.clock;
  }
  if (!continues_a_round(stream, recording, work, command_count)) return false;
  const bool ends_a_round = !is_wait(work) && stream == root_ && has_joined_all(stream);
  if (!is_wait(work) && (!recording.is_awaited || (!ends_a_round && is_recorded_in_this_round(stream, event))))
    return false;

  Call& call = held_.emplace_back(Call{work, command_count, static_cast<uint8_t>(stream), static_cast<uint8_t>(event),
                                       Clock{}, ends_a_round, 0, recording.clock[root_]});
  const auto number = static_cast<uint32_t>(held_.size());
  call.clock = advance(stream, event, work, command_count);
  streams_[stream].has_held_calls = true;
  if (!is_wait(work)) {
    events_[event].recorded_by = number;
  } else if (recording.recorded_by != 0) {
    call.calls_since_record = number - recording.recorded_by;
  }
  return true;
}

bool ForkJoin::has_joined_all(size_t stream) const {
  const Clock& clock = streams_[stream].clock;
  return std::all_of(held_.rbegin(), held_.rend(),
                     [&](const Call& each) { return clock[each.stream] >= each.clock[each.stream]; });
}

// If so, the streams are repeating something that never joins, as a producer and a consumer do.
bool ForkJoin::is_recorded_in_this_round(size_t stream, size_t event) const {
  const auto start = std::find_if(held_.rbegin(), held_.rend(), [](const Call& each) { return each.ends_a_round; });
  return std::any_of(held_.rbegin(), start, [&](const Call& each) {
    return each.stream == stream && each.event == event && !is_wait(each.work);
  });
}

bool ForkJoin::later_calls_allow_graph(size_t last) const {
  std::bitset<kMaxStreams> sides;
  std::bitset<kMaxEvents> unrecorded;
  for (const Call& call : held().first(last)) {
    sides[call.stream] = true;
    if (!is_wait(call.work)) unrecorded[call.event] = true;
  }
  std::bitset<kMaxStreams> follow_graph;
  for (size_t index = last; index < held_.size(); ++index) {
    const Call& call = held_[index];
    const bool forks = is_wait(call.work) && call.command_count == 0 && call.awaited_root >= held_[last].clock[root_];
    if (call.stream != root_ && !follow_graph[call.stream] && !forks) return false;
    if (call.calls_since_record > index - last) return false;
    follow_graph[call.stream] = true;
    if (!is_wait(call.work)) unrecorded[call.event] = false;
  }
  return (sides & ~follow_graph).none() && unrecorded.none();
}

size_t ForkJoin::count_graph_calls() const {
  constexpr int kMostTries = 8;
  int tries = 0;
  for (size_t calls = held_.size(); calls != 0 && tries < kMostTries; --calls) {
    if (!held_[calls - 1].ends_a_round) continue;
    if (later_calls_allow_graph(calls - 1)) return calls;
    ++tries;
  }
  return 0;
}

void ForkJoin::plan_graph(size_t calls, std::span<const Command> commands, std::vector<Command>& nodes,
                          std::vector<Edge>& edges) const {
  nodes.clear();
  edges.clear();
  Branches branches = sorted_branches(held().first(calls));
  for (size_t index = 0; index < branches.size(); ++index) {
    Branch& branch = branches[index];
    auto node = static_cast<uint32_t>(nodes.size());
    add_edges_into(node, *branch.call, {branches.data(), index}, edges);
    const std::span<const Command> own = commands.subspan(branch.first_command, branch.call->command_count);
    nodes.insert(nodes.end(), own.begin(), own.end());
    for (; node + 1 < nodes.size(); ++node) edges.push_back({node, node + 1});
    branch.last_node = node;
  }
}

void ForkJoin::release(size_t calls) {
  if (calls == 0) return;
  start_ = held_[calls - 1].clock;
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(calls));
  for (Event& event : events_) event.recorded_by -= std::min<uint32_t>(event.recorded_by, calls);
  for (Stream& stream : streams_) stream.has_held_calls = false;
  for (const Call& call : held_) streams_[call.stream].has_held_calls = true;
}

}  // namespace cudart_lite_impl
