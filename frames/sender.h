// Gets one stream's planned pieces to the GPU, each in the cheapest way: as a graph of its own if it keeps coming back,
// otherwise on ready-made chains whose nodes are patched to its kernels, and otherwise call by call.
#pragma once

#include <array>
#include <bit>
#include <boost/container/flat_map.hpp>

#include "frames/graph_cache.h"
#include "frames/planner.h"
#include "frames/report.h"

namespace cudart_lite_impl {

// Changes whenever this thread sends work.
inline constinit thread_local uint32_t sends_of_thread = 0;

class Sender {
 public:
  explicit Sender(const ContextRef& context);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() { drop_graphs(); }

  // Automatic frames are parts of steps, so each is told apart by the one before it.
  void start_frame(bool is_automatic);
  // The dearest way since then.
  Submission dearest() const { return dearest_; }

  // Sends the commands from `next` on, and advances it. After an error it names the first that was not sent.
  // The context is current. Without `traits`, it uses no graph.
  cudaError_t send(const Run& run, size_t& next, CUstream stream, const StreamTraits* traits);
  // A run with edges goes as a graph of its own, or not at all. Returns whether it has.
  bool send_branches(const Run& run, CUstream stream, const StreamTraits& traits);
  void drop_graphs() const { drop_graphs_of(owner_); }

 private:
  struct Destination {
    CUstream stream;
    const StreamTraits& traits;
    GraphConditions conditions;
    uint64_t traced_piece;  // 0 unless the profiler is on
    bool is_chain = false;
  };

  // Which piece has been coming at one place in the frames.
  struct Habit {
    uint64_t signature = 0;
    uint64_t seen_at = 0;
    uint16_t streak = 0;
    uint16_t patience = 2;  // the streak that earns a graph
    bool has_changed = false;
    bool shared_graph_differed = false;
  };

  struct ChainDemand {
    uint32_t waits = 3;  // misses to let pass before building
    uint32_t turn = 0;   // the chain to overwrite when none is close
    uint64_t wanted_at = 0;
  };

  // Each returns whether it has launched the run. A failure costs only the graph.
  bool send_as_own_graph(const Run& run, const Destination& to);
  bool send_on_chain(const Run& run, const Destination& to);
  bool build_and_launch(const GraphKey& key, uint64_t wanted_at, const Run& run, const Destination& to, bool& failed);
  bool patch_and_launch(const GraphKey& key, PatchedGraph& graph, const Run& run, const Destination& to, bool& changed);
  static bool launch(const PatchedGraph& graph, const Run& run, const Destination& to, const char* how);
  Habit& note_habit(uint64_t place, uint64_t signature);
  void count(Submission how) { dearest_ = std::max(dearest_, how); }

  const ContextRef context_;
  const uint64_t owner_;
  // Among the frame's long pieces of each sort.
  uint32_t line_position_ = 0;
  uint32_t branches_position_ = 0;
  // Of the first piece: in this frame, and in the one before if they are automatic.
  uint64_t opening_signature_ = 0;
  uint64_t last_opening_signature_ = 0;
  Submission dearest_ = Submission::kNone;
  bool has_outgrown_a_graph_ = false;  // its copies change in size, so its later graphs let none start early
  boost::container::flat_map<uint64_t, Habit> habits_;
  std::array<ChainDemand, std::bit_width(kLongestChain)> chain_demands_;
};

}  // namespace cudart_lite_impl
