#include "frames/sender.h"

#include <tuple>
#include <utility>

#include "frames/plain_calls.h"
#include "frames/tracing.h"

namespace cudart_lite_impl {
namespace {

// From this length on, a piece has a graph for each place in the frame, which keeps that place's arguments.
constexpr size_t kLongPiece = 16;
constexpr size_t kMaxHabits = 4096;
// A build costs as much as three plain submissions, so a place whose piece has once changed must show more.
constexpr uint16_t kPatienceAfterChange = 6;
constexpr uint16_t kMostPatience = 64;

constexpr uint32_t kChainsOfOneLength = 4;
constexpr uint32_t kWaitsBetweenChains = 16;

std::atomic<uint64_t> last_owner{0};

// Nothing while another thread is changing them.
std::optional<GraphConditions> current_conditions() {
  GraphConditions conditions;
  const std::optional<uint32_t> changes = setting_changes.settled();
  if (!changes || cu::CtxGetLimit(&conditions.stack_bytes, CU_LIMIT_STACK_SIZE) != cudaSuccess) return std::nullopt;
  conditions.setting_changes = *changes;
  return conditions;
}

uint64_t number_if_traced() { return is_profiling() ? next_piece_number() : 0; }

template <class Step>
bool succeeds(Step step) {
  try {
    return step();
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace

Sender::Sender(const ContextRef& context) : context_(context), owner_(++last_owner) {}

void Sender::start_frame(bool is_automatic) {
  if (opening_signature_ != 0) last_opening_signature_ = std::exchange(opening_signature_, 0);
  if (!is_automatic) last_opening_signature_ = 0;
  line_position_ = branches_position_ = 0;
  dearest_ = Submission::kNone;
}

bool Sender::launch(const PatchedGraph& graph, const Run& run, const Destination& to, const char* how) {
  if (to.traced_piece == 0) return graph.launch(to.stream) == cudaSuccess;
  return launch_traced(graph, run, to.stream, to.traced_piece, to.is_chain ? "chain" : how) == cudaSuccess;
}

bool Sender::build_and_launch(const GraphKey& key, uint64_t wanted_at, const Run& run, const Destination& to,
                              bool& failed) {
  const auto graph = std::make_shared<PatchedGraph>(context_, to.conditions);
  if (!admit_graph(key, graph, PatchedGraph::device_bytes(run), wanted_at)) return false;
  const bool allows_early_starts = !to.is_chain && !has_outgrown_a_graph_;
  failed = !succeeds([&] {
    return graph->build(run, to.traits, allows_early_starts) == cudaSuccess && launch(*graph, run, to, "built");
  });
  if (failed) {
    drop_graph(key);
  } else {
    count(Submission::kRebuilt);
    count_graph_built();
  }
  return !failed;
}

bool Sender::patch_and_launch(const GraphKey& key, PatchedGraph& graph, const Run& run, const Destination& to,
                              bool& changed) {
  if (!succeeds([&] {
        return graph.patch(run, changed) == cudaSuccess && launch(graph, run, to, changed ? "patched" : "replayed");
      })) {
    has_outgrown_a_graph_ |= graph.is_outgrown_by(run);
    drop_graph(key);
    return false;
  }
  count(changed ? Submission::kPatched : Submission::kReplayed);
  return true;
}

Sender::Habit& Sender::note_habit(uint64_t place, uint64_t signature) {
  if (habits_.size() == kMaxHabits && !habits_.contains(place)) habits_.clear();
  Habit& habit = habits_[place];
  if (habit.signature != signature && habit.streak != 0) {
    // A first frame is cut wherever a kernel is new, so it says nothing of later ones.
    if (std::exchange(habit.has_changed, true) || habit.streak > 1)
      habit.patience = std::max(habit.patience, kPatienceAfterChange);
    habit.streak = 0;
  }
  habit.signature = signature;
  habit.streak = std::min<uint16_t>(habit.streak + 1, kMostPatience);
  return habit;
}

bool Sender::send_as_own_graph(const Run& run, const Destination& to) {
  const bool is_long = run.commands.size() >= kLongPiece;
  const uint64_t layout = run.edges ? signature_of(*run.edges) : 0;
  uint32_t& position = run.edges ? branches_position_ : line_position_;
  const GraphKey key{owner_, mix(mix(signature_of(run.commands), layout), to.traits.hash), is_long ? position++ : 0};
  // With its first kernel, a place tells apart the scenes that share a stream.
  const uint64_t start = mix(last_opening_signature_, identity_of(run.commands[0]));
  const uint64_t place = mix(mix(start, key.number), run.edges.has_value() ? 1 : 0);
  if (opening_signature_ == 0) opening_signature_ = key.signature;
  Habit& habit = note_habit(is_long ? place : key.signature, key.signature);
  const uint64_t wanted_at = std::exchange(habit.seen_at, next_graph_tick());

  GraphKey found = key;
  SharedGraph graph = find_graph(found, to.conditions);
  const bool has_own = graph != nullptr;
  if (!has_own && is_long) {
    found.number = 0;
    graph = find_graph_from(found, to.conditions);
  }
  bool sent = false;
  bool failed = false;
  if (!has_own && habit.streak >= habit.patience && (!graph || habit.shared_graph_differed)) {
    sent = build_and_launch(key, wanted_at, run, to, failed);
    // One that is soon outdated, as by a setting that changes in every frame, is not built again at once.
    if (sent) habit.patience = std::max(habit.patience, kPatienceAfterChange);
    if (sent || failed) habit.streak = 0;
  } else if (graph) {
    habit.shared_graph_differed = false;
  }
  if (!sent && graph) {
    sent = patch_and_launch(found, *graph, run, to, habit.shared_graph_differed);
    failed |= !sent;
    if (sent && habit.patience > kPatienceAfterChange) --habit.patience;
  }
  if (failed) {
    habit.streak = 0;
    habit.patience = std::min<uint16_t>(2 * habit.patience, kMostPatience);
  }
  return sent;
}

bool Sender::send_on_chain(const Run& run, const Destination& own_graphs) {
  const size_t length = run.commands.size();
  const std::optional<uint32_t> unloads = code_unloads.settled();
  if (!unloads) return false;
  Destination to = own_graphs;
  to.conditions.code_unloads = *unloads;
  to.is_chain = true;
  const auto key_of = [&](uint32_t number) { return GraphKey{owner_, mix(mix(0, ~length), to.traits.hash), number}; };

  SharedGraph chains[kChainsOfOneLength];
  uint32_t closest = 0;
  size_t least = SIZE_MAX;
  for (uint32_t number = 0; number < kChainsOfOneLength && least != 0; ++number) {
    chains[number] = find_graph(key_of(number), to.conditions);
    const size_t distance = chains[number] ? chains[number]->distance_to(run) : SIZE_MAX;
    if (distance < least) std::tie(closest, least) = std::pair(number, distance);
  }
  if (least > length / 4) {
    ChainDemand& demand = chain_demands_[std::countr_zero(length)];
    const uint64_t wanted_at = std::exchange(demand.wanted_at, next_graph_tick());
    const auto vacant = static_cast<uint32_t>(std::ranges::find(chains, nullptr) - chains);
    if (vacant != kChainsOfOneLength && demand.waits-- == 0) {
      bool failed = false;
      demand.waits = kWaitsBetweenChains;
      if (build_and_launch(key_of(vacant), wanted_at, run, to, failed)) return true;
    }
    // Taking turns keeps one loop's chain from being the only one that is ever overwritten.
    if (least > length / 2 && vacant != 0) closest = demand.turn++ % vacant;
  }
  bool changed = false;
  return chains[closest] && patch_and_launch(key_of(closest), *chains[closest], run, to, changed);
}

bool Sender::send_branches(const Run& run, CUstream stream, const StreamTraits& traits) {
  ++sends_of_thread;
  const std::optional<GraphConditions> conditions = current_conditions();
  const bool sent = conditions && succeeds([&] {
                      return send_as_own_graph(run, {stream, traits, *conditions, number_if_traced()});
                    });
  if (sent) count_piece();
  return sent;
}

cudaError_t Sender::send(const Run& run, size_t& next, CUstream stream, const StreamTraits* traits) {
  ++sends_of_thread;
  const Piece& piece = run.piece;
  const std::span<const Command> commands = run.commands;
  const std::optional<GraphConditions> conditions = traits != nullptr ? current_conditions() : std::nullopt;
  if (next == commands.size()) return cudaSuccess;
  const uint64_t traced_piece = number_if_traced();
  const auto sent_by = [&](auto way, size_t length) {
    return conditions && length != 0 && succeeds([&] {
             return (this->*way)({piece, commands.subspan(next, length)}, {stream, *traits, *conditions, traced_piece});
           });
  };
  if (next == 0 && (!piece.has_transfers || fit_a_graph(commands)) &&
      sent_by(&Sender::send_as_own_graph, commands.size()))
    next = commands.size();
  while (next < commands.size()) {
    const size_t length = chain_length(commands.subspan(next));
    if (sent_by(&Sender::send_on_chain, length)) {
      next += length;
      continue;
    }
    count(Submission::kPlain);
    const size_t end = next + std::max<size_t>(length, 1);
    if (traced_piece != 0) TRY(call_plainly_traced(run, next, end, stream, traced_piece));
    for (; next < end; ++next) TRY(call_plainly(piece, commands[next], stream));
  }
  count_piece();
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
