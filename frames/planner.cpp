#include "frames/planner.h"

#include <bit>
#include <boost/container/static_vector.hpp>
#include <cstring>

namespace cudart_lite_impl {
namespace {

constexpr size_t kMaxCarriedBytes = 512;
constexpr uint32_t kMostWaitingBlocks = 16;

struct Span {
  uint64_t start;
  uint64_t end;

  bool overlaps(const Span& other) const { return start < other.end && other.start < end; }
};

Span span_of(uint64_t start, uint32_t pitch, const Transfer& transfer) {
  return {start, start + uint64_t{pitch} * (transfer.rows - 1) + transfer.width};
}
Span written_by(const Transfer& transfer) { return span_of(transfer.to, transfer.to_pitch, transfer); }
Span read_by(const Transfer& transfer) {
  return transfer.reads_memory() ? span_of(transfer.from, transfer.from_pitch, transfer) : Span{};
}

bool must_follow(const Transfer& later, const Transfer& earlier) {
  return written_by(later).overlaps(written_by(earlier)) || written_by(later).overlaps(read_by(earlier)) ||
         read_by(later).overlaps(written_by(earlier));
}

// The host may poll it to learn that the work before it is done with its memory.
bool may_be_a_flag(const Transfer& transfer) {
  return transfer.to_host && !transfer.is_private && transfer.bytes() <= sizeof(uint64_t);
}

bool is_carried(const Transfer& transfer, const TransferKernels* kernels) {
  return kernels != nullptr && transfer.source == Transfer::Source::kUpload && transfer.bytes() <= kMaxCarriedBytes;
}

size_t round_up_to_words(size_t bytes) { return (bytes + 3) / 4 * 4; }

uint32_t word_of(const Transfer& fill) {
  return static_cast<uint32_t>(fill.from) * (fill.value_bytes == 1   ? 0x01010101U
                                             : fill.value_bytes == 2 ? 0x10001U
                                                                     : 1U);
}

BatchEntry entry_for(const Transfer& transfer, uint32_t carried_at) {
  BatchEntry entry{transfer.to, transfer.from, 0, 0, transfer.to_pitch, transfer.from_pitch, BatchEntry::kMemory, 0};
  uint64_t alignment = transfer.to | transfer.width | transfer.to_pitch;
  if (transfer.source == Transfer::Source::kFill) {
    entry.source = BatchEntry::kFill;
    entry.from = word_of(transfer);
  } else if (transfer.source == Transfer::Source::kUpload) {
    entry.source = BatchEntry::kCarried;
    entry.from = carried_at;
    alignment |= 4;
  } else {
    alignment |= transfer.from | transfer.from_pitch;
  }
  entry.unit = alignment % 16 == 0 ? 16 : alignment % 4 == 0 ? 4 : transfer.value_bytes;
  entry.row_units = transfer.width / entry.unit;
  entry.units = entry.row_units * transfer.rows;
  return entry;
}

// Transfers that one call of a built-in kernel does all at once.
class Batch {
 public:
  bool empty() const { return transfers_.empty(); }

  // Returns false, and stays as it is, if the transfer needs a call of its own. An empty batch takes any.
  bool add(const Transfer& transfer) {
    const bool is_upload = transfer.source == Transfer::Source::kUpload;
    const size_t bytes = bytes_ + sizeof(BatchEntry) + (is_upload ? round_up_to_words(transfer.bytes()) : 0);
    const auto is_in_the_way = [&](const Transfer& earlier) {
      return must_follow(transfer, earlier) || (may_be_a_flag(transfer) && earlier.has_host_side());
    };
    if (bytes > kLargeBatchBytes || std::ranges::any_of(transfers_, is_in_the_way)) return false;
    transfers_.push_back(transfer);
    bytes_ = bytes;
    return true;
  }

  // Leaves the batch empty.
  KernelCall take_call(Piece& piece, const TransferKernels& kernels);

 private:
  boost::container::static_vector<Transfer, kLargeBatchBytes / sizeof(BatchEntry)> transfers_;
  size_t bytes_ = 0;
};

// Every entry gets a row of blocks as long as the largest needs, up to a number of blocks that still starts at once.
KernelShape shape_for(uint32_t entries, uint32_t most_units) {
  constexpr uint32_t kWarp = 32;
  constexpr uint32_t kLargestBlock = 256;
  constexpr uint32_t kMostBlocks = 512;
  const uint32_t threads = std::min((most_units + kWarp - 1) / kWarp * kWarp, kLargestBlock);
  return {{std::min((most_units + threads - 1) / threads, kMostBlocks / entries), entries, 1}, {threads, 1, 1}, 0};
}

// No kernel's serial comes near these.
uint64_t identity_of_batch(uint32_t bytes) { return ~uint64_t{bytes}; }
constexpr uint64_t kIdentityOfPost = ~uint64_t{0};

KernelCall Batch::take_call(Piece& piece, const TransferKernels& kernels) {
  const bool is_small = bytes_ <= kSmallBatchBytes;
  const Slice slice = piece.add_arguments(is_small ? kSmallBatchBytes : kLargeBatchBytes);
  std::byte* const batch = piece.arguments_at(slice).data();
  const auto entries = static_cast<uint32_t>(transfers_.size());
  uint32_t carried_at = entries * sizeof(BatchEntry);
  uint32_t most_units = 0;
  for (uint32_t i = 0; i < entries; ++i) {
    const Transfer& transfer = transfers_[i];
    const BatchEntry entry = entry_for(transfer, carried_at);
    memcpy(batch + i * sizeof entry, &entry, sizeof entry);
    most_units = std::max(most_units, entry.units);
    if (entry.source != BatchEntry::kCarried) continue;
    memcpy(batch + carried_at, piece.uploads.data() + transfer.from, transfer.bytes());
    carried_at += round_up_to_words(transfer.bytes());
  }
  const KernelShape shape = shape_for(entries, most_units);
  // The kernel's own wait shows it what came before, but promises the host nothing.
  const bool may_start_early = kernels.wait_by_themselves && shape.grid[0] * entries <= kMostWaitingBlocks &&
                               std::ranges::none_of(transfers_, may_be_a_flag);
  transfers_.clear();
  bytes_ = 0;
  return {.function = is_small ? kernels.small : kernels.large,
          .identity = identity_of_batch(slice.size),
          .shape = shape,
          .may_start_early = may_start_early,
          .arguments = slice};
}

void stage_uploads(Piece& piece, const TransferKernels* kernels, CUdeviceptr staged) {
  for (Command& command : piece.commands) {
    Transfer* const transfer = std::get_if<Transfer>(&command);
    if (transfer == nullptr || transfer->source != Transfer::Source::kUpload || is_carried(*transfer, kernels))
      continue;
    transfer->source = Transfer::Source::kHost;
    transfer->from += staged;
  }
}

const Transfer* as_mergeable(const Command& command, const TransferKernels& kernels) {
  const Transfer* const transfer = std::get_if<Transfer>(&command);
  if (transfer == nullptr || !suits_transfer_kernel(*transfer)) return nullptr;
  return transfer->source != Transfer::Source::kUpload || is_carried(*transfer, &kernels) ? transfer : nullptr;
}

}  // namespace

// A short first piece gets the GPU started while the rest is recorded and patched. Later ones grow, because each costs
// a graph launch, up to a size that keeps time and memory linear.
size_t next_piece_limit(size_t last, const Piece& piece) {
  constexpr size_t kLargest = 512;
  // About how much longer the GPU takes over a small command than we do.
  const size_t growth = piece.has_transfers ? 2 : 4;
  return std::min(growth * last, kLargest);
}

bool suits_transfer_kernel(const Transfer& transfer) {
  constexpr size_t kMostOnDevice = size_t{1} << 20;
  constexpr size_t kMostWithHost = size_t{128} << 10;
  const bool crosses_bus = transfer.has_host_side() || transfer.source == Transfer::Source::kUpload;
  return transfer.bytes() <= (crosses_bus ? kMostWithHost : kMostOnDevice);
}

bool needs_staging(const Piece& piece, const TransferKernels* kernels) {
  return !piece.uploads.empty() && std::ranges::any_of(piece.commands, [&](const Command& command) {
    const Transfer* const transfer = std::get_if<Transfer>(&command);
    return transfer != nullptr && transfer->source == Transfer::Source::kUpload && !is_carried(*transfer, kernels);
  });
}

void merge_transfers(Piece& piece, const TransferKernels* kernels, CUdeviceptr staged) {
  if (!piece.has_transfers) return;
  // With room for a batch in place of each, nothing below can throw.
  const size_t transfers =
      std::ranges::count_if(piece.commands, [](const Command& each) { return std::holds_alternative<Transfer>(each); });
  piece.reserve_arguments(transfers * kLargeBatchBytes);
  if (staged != 0) stage_uploads(piece, kernels, staged);
  if (kernels == nullptr) return;

  Batch batch;
  auto kept = piece.commands.begin();
  for (const Command& command : piece.commands) {
    const Transfer* const transfer = as_mergeable(command, *kernels);
    if (transfer != nullptr && batch.add(*transfer)) continue;
    if (!batch.empty()) *kept++ = batch.take_call(piece, *kernels);
    if (transfer == nullptr || !batch.add(*transfer)) *kept++ = command;
  }
  if (!batch.empty()) *kept++ = batch.take_call(piece, *kernels);
  piece.commands.erase(kept, piece.commands.end());
}

void add_post(Piece& piece, const TransferKernels& kernels, const Transfer& transfer) {
  const uint64_t arguments[] = {transfer.to, transfer.from};
  const Slice slice = piece.add_arguments(sizeof arguments);
  memcpy(piece.arguments_at(slice).data(), arguments, sizeof arguments);
  piece.commands.emplace_back(KernelCall{.function = kernels.post,
                                         .identity = kIdentityOfPost,
                                         .shape = {{1, 1, 1}, {transfer.width, 1, 1}, 0},
                                         .may_start_early = kernels.wait_by_themselves,
                                         .arguments = slice});
}

MergedTransfers transfers_merged_in(const Piece& piece, const KernelCall& call) {
  if (call.identity == kIdentityOfPost) return {1, call.shape.block[0]};
  if (call.identity != identity_of_batch(call.arguments.size)) return {};
  MergedTransfers merged{.count = call.shape.grid[1]};
  for (uint32_t i = 0; i < merged.count; ++i) {
    BatchEntry entry;
    memcpy(&entry, piece.arguments_of(call).data() + i * sizeof entry, sizeof entry);
    merged.bytes += size_t{entry.units} * entry.unit;
  }
  return merged;
}

uint64_t identity_of(const Command& command) {
  if (const KernelCall* call = std::get_if<KernelCall>(&command)) return call->identity;
  const Transfer& transfer = *std::get_if<Transfer>(&command);
  return ~(8 * uint64_t{transfer.value_bytes} + 2 * static_cast<uint64_t>(transfer.source) +
           (transfer.to_host ? 1 : 0));
}

uint64_t signature_of(std::span<const Command> commands) {
  uint64_t signature = mix(0, commands.size());
  for (const Command& command : commands) signature = mix(signature, identity_of(command));
  return signature;
}

uint64_t signature_of(std::span<const Edge> edges) {
  uint64_t signature = mix(0, ~edges.size());
  for (const Edge& edge : edges) signature = mix(signature, uint64_t{edge.from} << 32 | edge.to);
  return signature;
}

bool is_plain_kernel(const Command& command) {
  const KernelCall* const call = std::get_if<KernelCall>(&command);
  return call != nullptr && call->is_plain;
}

bool fit_a_graph(std::span<const Command> commands) {
  return std::ranges::none_of(commands, [](const Command& command) {
    const Transfer* const transfer = std::get_if<Transfer>(&command);
    return transfer != nullptr && (transfer->source == Transfer::Source::kUpload || transfer->rows != 1);
  });
}

size_t chain_length(std::span<const Command> commands) {
  commands = commands.first(std::min(commands.size(), kLongestChain));
  const auto end = std::ranges::find_if_not(commands, is_plain_kernel);
  return std::bit_floor(static_cast<size_t>(end - commands.begin()));
}

}  // namespace cudart_lite_impl
