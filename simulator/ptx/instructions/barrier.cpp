// A block's numbered barriers, and mbarrier objects in shared memory.
#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/executor/block.h"
#include "simulator/ptx/executor/memory.h"
#include "simulator/ptx/instructions/families.h"

namespace cudart_lite_impl::ptx {
namespace {

enum BarrierOperand : size_t { kBarrierResult, kBarrierNumber, kBarrierThreads, kBarrierVote };

// Runs once all of a warp's live lanes are at the barrier. An empty `reduction` makes no result.
void arrive_at_barrier(const Team& team, bool waits, std::string_view reduction) {
  const unsigned lane = first_lane(team.lanes());
  const auto number = static_cast<uint32_t>(team.read(lane, kBarrierNumber));
  const auto threads = static_cast<uint32_t>(team.read(lane, kBarrierThreads));
  if (number >= kBarrierCount || threads % kWarpSize != 0) {
    throw LaneFault{FaultKind::kIllegalInstruction, lane,
                    "a barrier needs a number below 16, and a count of threads that is a multiple of 32"};
  }
  const BarrierVotes own = {static_cast<unsigned>(std::popcount(team.lanes())),
                            static_cast<unsigned>(std::popcount(team.ballot(kBarrierVote)))};
  if (!waits) team.release();
  team.warp().block().arrive(number, threads / kWarpSize, own, [team, waits, reduction](BarrierVotes votes) {
    if (!waits) return;
    if (reduction == "popc") team.write_all(kBarrierResult, votes.in_favour);
    if (reduction == "and") team.write_all(kBarrierResult, votes.in_favour == votes.threads);
    if (reduction == "or") team.write_all(kBarrierResult, votes.in_favour != 0);
    team.release();
  });
}

void decode_barrier(Decoder& decoder) {
  if (decoder.take("warp")) return decode_warp_barrier(decoder);
  Decoder::require(!decoder.has("cluster"));
  decoder.take("cta");
  decoder.take("aligned");
  const std::string_view kind = decoder.take_one({"sync", "arrive", "red"});
  const bool reduces = kind == "red";
  const std::string_view reduction = reduces ? decoder.take_one({"popc", "and", "or"}) : "";
  if (reduces) decoder.take_type();

  const Slot zero = decoder.builder().constant(0);
  size_t next = 0;
  const Slot result = reduces ? decoder.destination(next++) : kSink;
  const Slot number = decoder.source(next++, kU32);
  const Slot threads = decoder.operand_count() > next + (reduces ? 1 : 0) ? decoder.source(next++, kU32) : zero;
  const Slot vote = reduces ? decoder.source(next, kPred) : zero;
  Collective collective = {
      "barrier." + std::string(kind),
      decoder.builder().constant(kAllLanes),
      number,
      {result, number, threads, vote},
      [waits = kind != "arrive", reduction](const Team& team) { arrive_at_barrier(team, waits, reduction); }};
  decoder.emit([collective = std::move(collective)](Warp& warp, LaneMask lanes) { warp.wait(lanes, collective); });
}

// The layout is opaque in PTX, but for libcu++, which reads the phase from the top bit. A token is a copy of one.
struct Mbarrier {
  uint64_t pending : 31;
  uint64_t expected : 32;
  uint64_t phase : 1;
};

// Emits `d = function(mbarrier, b)` for each lane. The function may change the mbarrier.
template <typename Function>
void emit_on_mbarrier(Decoder& decoder, Slot d, size_t address_operand, Slot b, Function function) {
  const Space space = decoder.take_space();
  Decoder::require(decoder.take("b64") && (space == Space::kShared || space == Space::kGeneric));
  decoder.emit([=, address = decoder.address(address_operand, space)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      std::byte* place = locate(warp, lane, space, address.of(warp, lane), sizeof(Mbarrier), Access::kAtomic);
      const uint64_t before = load_bytes(place, sizeof(Mbarrier));
      auto state = std::bit_cast<Mbarrier>(before);
      warp.write(d)[lane] = function(state, warp.read(b)[lane]);
      store_bytes(place, sizeof(Mbarrier), std::bit_cast<uint64_t>(state));
      if (std::bit_cast<uint64_t>(state) == before) warp.spin_detector().observe(place, before);
    }
    warp.give_way_if_spinning();
  });
}

auto mbarrier_arrival(bool drops) {
  return [drops](Mbarrier& state, uint64_t count) {
    const auto token = std::bit_cast<uint64_t>(state);
    if (drops) state.expected -= count;
    state.pending -= count;
    if (state.pending == 0) state = {state.expected, state.expected, state.phase == 0};
    return token;
  };
}

void decode_mbarrier(Decoder& decoder) {
  decoder.take_memory_order();
  const std::string_view kind =
      decoder.take_one({"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count"});
  if (kind == "pending_count") {
    Decoder::require(decoder.take("b64"));
    return decoder.compute([](uint64_t token) -> uint64_t { return std::bit_cast<Mbarrier>(token).pending; }, kU32,
                           kU64);
  }
  if (kind == "init" || kind == "inval") {
    const Slot count = kind == "init" ? decoder.source(1, kU32) : decoder.builder().constant(0);
    return emit_on_mbarrier(decoder, kSink, 0, count, [](Mbarrier& state, uint64_t expected) {
      state = {expected & INT32_MAX, expected & INT32_MAX, 0};
      return uint64_t{0};
    });
  }
  const Slot d = decoder.destination(0);
  if (kind.starts_with("arrive")) {
    decoder.take("noComplete");
    const Slot count = decoder.operand_count() == 3 ? decoder.source(2, kU32) : decoder.builder().constant(1);
    return emit_on_mbarrier(decoder, d, 1, count, mbarrier_arrival(kind == "arrive_drop"));
  }
  if (kind == "try_wait" && decoder.operand_count() == 4) decoder.source(3, kU32);  // the most that it may wait
  const unsigned phase_bit = decoder.take("parity") ? 0 : 63;
  emit_on_mbarrier(decoder, d, 1, decoder.source(2, kU64), [phase_bit](const Mbarrier& state, uint64_t awaited) {
    return (state.phase ^ awaited >> phase_bit) & 1;
  });
}

constexpr Opcode kBarrierOpcodes[] = {
    {"bar", decode_barrier}, {"barrier", decode_barrier}, {"mbarrier", decode_mbarrier}};

}  // namespace

// The copies are already done. Without .noinc, the arrival cancels the count that the instruction first adds.
void decode_async_copy_arrival(Decoder& decoder) {
  Decoder::require(decoder.take("arrive"));
  emit_on_mbarrier(decoder, kSink, 0, decoder.builder().constant(decoder.take("noinc") ? 1 : 0),
                   mbarrier_arrival(false));
}

std::span<const Opcode> barrier_opcodes() { return kBarrierOpcodes; }

}  // namespace cudart_lite_impl::ptx
