#include "simulator/ptx/decode/special_registers.h"

#include <chrono>

#include "simulator/ptx/executor/block.h"

namespace cudart_lite_impl::ptx {
namespace {

// The clocks count the host's nanoseconds, so that a kernel that waits for some time takes about that time.
uint64_t read_clock(Warp& warp, unsigned /*lane*/) {
  warp.spin_detector().suspect();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const Launch& launch_of(const Warp& warp) { return warp.context().launch; }

// Every cluster is a single block.
constexpr std::pair<std::string_view, Dim3 (*)(Warp&, unsigned)> kVectorRegisters[] = {
    {"%tid", [](Warp& warp, unsigned lane) { return warp.thread_position(lane); }},
    {"%ntid", [](Warp& warp, unsigned) { return launch_of(warp).block; }},
    {"%ctaid", [](Warp& warp, unsigned) { return warp.block().position(); }},
    {"%nctaid", [](Warp& warp, unsigned) { return launch_of(warp).grid; }},
    {"%clusterid", [](Warp& warp, unsigned) { return warp.block().position(); }},
    {"%nclusterid", [](Warp& warp, unsigned) { return launch_of(warp).grid; }},
    {"%cluster_ctaid",
     [](Warp&, unsigned) {
       return Dim3{0, 0, 0};
     }},
    {"%cluster_nctaid",
     [](Warp&, unsigned) {
       return Dim3{1, 1, 1};
     }},
};

constexpr std::pair<std::string_view, uint64_t (*)(Warp&, unsigned)> kScalarRegisters[] = {
    {"%laneid", [](Warp&, unsigned lane) -> uint64_t { return lane; }},
    {"%lanemask_eq", [](Warp&, unsigned lane) -> uint64_t { return lane_bit(lane); }},
    {"%lanemask_lt", [](Warp&, unsigned lane) { return low_bits(lane); }},
    {"%lanemask_le", [](Warp&, unsigned lane) { return low_bits(lane + 1); }},
    {"%lanemask_gt", [](Warp&, unsigned lane) { return kAllLanes ^ low_bits(lane + 1); }},
    {"%lanemask_ge", [](Warp&, unsigned lane) { return kAllLanes ^ low_bits(lane); }},
    {"%warpid", [](Warp& warp, unsigned) -> uint64_t { return warp.index(); }},
    {"%smid", [](Warp& warp, unsigned) { return warp.block().index() % launch_of(warp).multiprocessors; }},
    {"%nsmid", [](Warp& warp, unsigned) -> uint64_t { return launch_of(warp).multiprocessors; }},
    {"%dynamic_smem_size", [](Warp& warp, unsigned) { return launch_of(warp).dynamic_shared_bytes; }},
    {"%clock", read_clock},
    {"%clock64", read_clock},
    {"%globaltimer", read_clock},
    {"%globaltimer_lo", read_clock},
    {"%clock_hi", [](Warp& warp, unsigned lane) { return read_clock(warp, lane) >> 32; }},
    {"%globaltimer_hi", [](Warp& warp, unsigned lane) { return read_clock(warp, lane) >> 32; }},
    // Where cooperative_groups/details/driver_abi.h looks for the grid's workspace.
    {"%envreg1", [](Warp& warp, unsigned) { return warp.context().workspace_address() >> 32; }},
    {"%envreg2", [](Warp& warp, unsigned) { return warp.context().workspace_address() & UINT32_MAX; }},
};

constexpr std::pair<std::string_view, uint64_t> kConstantRegisters[] = {
    {"%nwarpid", 64},
    {"%cluster_ctarank", 0},
    {"%cluster_nctarank", 1},
    {"%is_explicit_cluster", 0},
    {"%reserved_smem_offset_1", 64},  // cooperative groups' scratch memory for tiles of several warps
};

constexpr std::string_view kUnsimulatedRegisters[] = {"%envreg",     "%pm",        "%gridid",       "%reserved_smem",
                                                      "%total_smem", "%aggr_smem", "%current_graph"};

}  // namespace

std::optional<Slot> read_special_register(Decoder& decoder, std::string_view name, std::string_view selector) {
  for (const auto& [known, read] : kVectorRegisters) {
    if (name != known) continue;
    if (selector != "x" && selector != "y" && selector != "z") Decoder::refuse("the whole of " + std::string(name));
    return decoder.derive(
        [read = read, axis = selector[0] - 'x'](Warp& warp, unsigned lane) { return read(warp, lane)[axis]; });
  }
  if (!selector.empty()) return std::nullopt;
  for (const auto& [known, read] : kScalarRegisters) {
    if (name == known) return decoder.derive(read);
  }
  decoder.builder().uses().reserved_shared_memory |= name.starts_with("%reserved_smem");
  for (const auto& [known, value] : kConstantRegisters) {
    if (name == known) return decoder.builder().constant(value);
  }
  for (const std::string_view prefix : kUnsimulatedRegisters) {
    if (name.starts_with(prefix)) Decoder::refuse("the register " + std::string(name));
  }
  return std::nullopt;
}

}  // namespace cudart_lite_impl::ptx
