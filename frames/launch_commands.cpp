#include "frames/launch_commands.h"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace cudart_lite_impl {
namespace {

// Two different blocks were accepted, so the kernel does not require a particular one.
constexpr uint32_t kAnyBlock = UINT32_MAX;

// 0 for a block that no GPU accepts.
uint32_t pack_block(const dim3& block) {
  const bool possible = block.x - 1 < 1024 && block.y - 1 < 1024 && block.z - 1 < 64;
  return possible ? block.x | block.y << 11 | block.z << 22 : 0;
}

uint32_t threads_in(const dim3& block) { return block.x * block.y * block.z; }

// A required cluster size constrains the grid too.
bool takes_any_grid(CUfunction function) {
  int cluster_width = 0;
  return cu::FuncGetAttribute(&cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function) == cudaSuccess &&
         cluster_width == 0;
}

// How many bytes of its value an attribute uses, or 0 if it cannot be recorded: those name events or nodes.
// The ids that older toolkits have no names for are the synchronisation domain's map, the domain, and the carve-out.
size_t value_size(int id) {
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      return offsetof(CUaccessPolicyWindow, missProp) + sizeof(CUaccessProperty);
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      return 3 * sizeof(unsigned);
    case 9:
      return 2;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case 10:
    case 14:
      return sizeof(int);
    default:
      return 0;
  }
}

// Nearly every argument has one of the first two sizes, and then needs no call.
void copy_argument(std::byte* to, const void* from, uint32_t size) {
  if (size == 8) {
    memcpy(to, from, 8);
  } else if (size == 4) {
    memcpy(to, from, 4);
  } else {
    memcpy(to, from, size);
  }
}

// The buffer that a launch's `extra` names. Empty if that holds anything but the buffer and its size.
std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* data = nullptr;
  const size_t* size = nullptr;
  for (int pair = 0; pair < 2 && *extra != CU_LAUNCH_PARAM_END; ++pair, extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) data = static_cast<const std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<const size_t*>(extra[1]);
  }
  if (data == nullptr || size == nullptr || *extra != CU_LAUNCH_PARAM_END) return {};
  return {data, *size};
}

}  // namespace

LaunchCommand::LaunchCommand(const Launch& launch, KernelRecord& kernel)
    : launch_(launch),
      kernel_(kernel),
      identity_(kernel.serial.load(std::memory_order_relaxed)),
      stamp_(identity_ + (uint64_t{setting_changes.finished()} << 32)) {
  for (const CUlaunchAttribute& attribute : launch.attributes) has_recordable_attributes_ &= take_attribute(attribute);
  if (!launch.cooperative) return;
  CUlaunchAttribute cooperative{};
  cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  cooperative.value.cooperative = 1;
  take_attribute(cooperative);
}

bool LaunchCommand::take_attribute(const CUlaunchAttribute& attribute) {
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_IGNORE) return true;
  const size_t size = value_size(attribute.id);
  CUlaunchAttribute& kept = attributes_.emplace_back();
  memset(&kept, 0, sizeof kept);
  kept.id = attribute.id;
  memcpy(&kept.value, &attribute.value, size);
  uint64_t words[4];
  memcpy(words, &kept.value, sizeof words);
  identity_ = mix(mix(0, identity_), kept.id);
  for (const uint64_t word : words) identity_ = mix(identity_, word);
  return size != 0;
}

uint64_t LaunchCommand::exact_hash() const {
  const auto& [grid, block] = std::tie(launch_.grid, launch_.block);
  uint64_t hash = mix(mix(0, stamp_), identity_);
  for (const unsigned size : {grid.x, grid.y, grid.z, block.x, block.y, block.z, launch_.shared_bytes})
    hash = mix(hash, size);
  return hash;
}

bool LaunchCommand::is_within_proven_limits() const {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  const ProvenShapes& proven = kernel_.proven;
  if (!attributes_.empty() || proven.stamp.load(std::memory_order_acquire) != stamp_) return false;
  const uint32_t block = pack_block(launch_.block);
  const uint32_t proven_block = proven.block.load(kRelaxed);
  return block != 0 && (block == proven_block || proven_block == kAnyBlock) &&
         threads_in(launch_.block) <= proven.threads.load(kRelaxed) &&
         launch_.shared_bytes <= proven.shared_bytes.load(kRelaxed) && launch_.grid.x - 1 < 0x7fffffffU &&
         launch_.grid.y - 1 < 65535 && launch_.grid.z - 1 < 65535;
}

bool LaunchCommand::is_proven_exactly() const {
  const uint64_t hash = exact_hash();
  return std::ranges::any_of(kernel_.proven.exact, [hash](const std::atomic<uint64_t>& each) { return each == hash; });
}

bool LaunchCommand::has_all_arguments() const {
  if (launch_.extra == nullptr) {
    const size_t count = kernel_.parameters.size();
    return count == 0 ||
           (launch_.arguments != nullptr && std::count(launch_.arguments, launch_.arguments + count, nullptr) == 0);
  }
  const size_t bytes = packed_arguments(launch_.extra).size();
  return launch_.arguments == nullptr && bytes != 0 && bytes == kernel_.argument_bytes();
}

bool LaunchCommand::is_proven() const {
  return (is_within_proven_limits() || is_proven_exactly()) && has_all_arguments();
}

// Threads that race here can only lose a widening, or combine limits that were each accepted.
void LaunchCommand::widen_proven_limits() const {
  ProvenShapes& proven = kernel_.proven;
  const bool first = proven.stamp != stamp_;
  const uint32_t block = pack_block(launch_.block);
  proven.block = first || proven.block == block ? block : kAnyBlock;
  proven.threads = std::max(threads_in(launch_.block), first ? 0 : proven.threads.load());
  proven.shared_bytes = std::max(launch_.shared_bytes, first ? 0 : proven.shared_bytes.load());
  proven.stamp = stamp_;
}

void LaunchCommand::prove() const {
  ProvenShapes& proven = kernel_.proven;
  if (attributes_.empty() && (proven.stamp == stamp_ || takes_any_grid(kernel_.function))) return widen_proven_limits();
  proven.exact[proven.exact_count++ % std::size(proven.exact)] = exact_hash();
}

void LaunchCommand::add_to(Piece& piece) const {
  const std::span<const Parameter> parameters(kernel_.parameters.data(), kernel_.parameters.size());
  const Slice arguments = piece.add_arguments(kernel_.argument_bytes());
  std::byte* const packed = piece.arguments_at(arguments).data();
  if (launch_.extra == nullptr) [[likely]] {
    void** argument = launch_.arguments;
    for (const auto& [offset, size] : parameters) copy_argument(packed + offset, *argument++, size);
  } else {
    // Without the gaps, which may hold anything.
    const std::byte* const given = packed_arguments(launch_.extra).data();
    for (const auto& [offset, size] : parameters) copy_argument(packed + offset, given + offset, size);
  }
  Slice attributes;
  if (!attributes_.empty()) [[unlikely]] {
    attributes = {static_cast<uint32_t>(piece.attributes.size()), static_cast<uint32_t>(attributes_.size())};
    piece.attributes.insert(piece.attributes.end(), attributes_.begin(), attributes_.end());
  }
  // It is filled in place: copying one that has just been written stalls for longer than all the rest takes.
  KernelCall& call = *std::get_if<KernelCall>(&piece.commands.emplace_back());
  const auto& [grid, block] = std::tie(launch_.grid, launch_.block);
  call.function = kernel_.function;
  call.identity = identity_;
  call.shape = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, launch_.shared_bytes};
  call.is_plain = attributes_.empty() && kernel_.proven.stamp.load(std::memory_order_relaxed) == stamp_;
  call.arguments = arguments;
  call.attributes = attributes;
}

}  // namespace cudart_lite_impl
