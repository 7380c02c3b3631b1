// Turns recorded commands into what is submitted. It is pure: it calls no driver and keeps no state.
#pragma once

#include "frames/piece.h"
#include "frames/transfer_batch.h"

namespace cudart_lite_impl {

// How many commands a frame's first piece takes.
inline constexpr size_t kFirstPieceLimit = 16;
// Beside other threads' frames the GPU has work meanwhile, and each piece waits for their locks in the driver.
inline constexpr size_t kFirstPieceLimitInCompany = 48;
// The same for the one after `piece`, which was cut at `last`.
size_t next_piece_limit(size_t last, const Piece& piece);

// Whether it is small enough that a kernel does it sooner than a copy engine.
bool suits_transfer_kernel(const Transfer& transfer);

// Whether some upload is more than a kernel's argument can carry. `kernels` is null if they are not loaded.
bool needs_staging(const Piece& piece, const TransferKernels* kernels);

// Merges each run of small transfers that are independent of each other into a call of a built-in kernel. Uploads that
// are not carried become copies from `staged`, a pinned copy of the piece's uploads, unless that is 0.
// If it throws, the piece does what it did before.
void merge_transfers(Piece& piece, const TransferKernels* kernels, CUdeviceptr staged);

// Adds a call that posts the transfer's bytes to its target, which has a PostedByte for each. Either does or throws.
inline constexpr size_t kMostPostedBytes = 256;
void add_post(Piece& piece, const TransferKernels& kernels, const Transfer& transfer);

struct MergedTransfers {
  uint32_t count = 0;
  size_t bytes = 0;
};
// None, unless it is a call of a built-in kernel.
MergedTransfers transfers_merged_in(const Piece& piece, const KernelCall& call);

// What a graph's node cannot be patched away from, or only at a price.
uint64_t identity_of(const Command& command);
uint64_t signature_of(std::span<const Command> commands);
uint64_t signature_of(std::span<const Edge> edges);
// A kernel with no attributes and no clusters.
bool is_plain_kernel(const Command& command);
// Whether a graph can hold them all: it cannot read pageable memory at the right moment.
bool fit_a_graph(std::span<const Command> commands);

inline constexpr size_t kLongestChain = 64;
// How many commands from the start run as one ready-made chain: a power of two, or 0 if the first cannot.
size_t chain_length(std::span<const Command> commands);

}  // namespace cudart_lite_impl
