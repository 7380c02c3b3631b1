#include "snapshots/snapshot.h"

#include "frames/transfer_kernels.h"
#include "snapshots/bulk_copy.h"

namespace cudart_lite_impl {
namespace {

enum class Direction { kSave, kRestore };

CUfunction bulk_kernel_in(const ContextRef& context) {
  return transfer_kernels_in(context.id).value_or(TransferKernels()).bulk;
}

// Copies the parts between a scene and the storage.
class PartCopier {
 public:
  PartCopier(const SceneOnStream& place, const Storage& storage, Direction direction)
      : storage_(storage),
        stream_(place.stream),
        is_saving_(direction == Direction::kSave),
        copies_(bulk_kernel_in(place.context), place.stream) {}

  cudaError_t copy(const Contents& contents) {
    TRY(storage_.wait_for_copies_in(stream_));
    const cudaError_t error = copy_parts(contents);
    const cudaError_t noted = has_submitted() ? storage_.note_copies_in(stream_) : cudaSuccess;
    return error != cudaSuccess ? error : noted;
  }
  bool has_submitted() const { return copies_.has_submitted(); }

 private:
  cudaError_t copy_parts(const Contents& contents) {
    const bool may_have_lent = !is_saving_ && any_pieces();
    for (const LinearPart& part : contents.linear_parts()) {
      const AddressRange whole{part.address, part.address + part.bytes};
      TRY(may_have_lent ? copy_around_lent_pieces(part, whole) : copy_range(part, whole));
    }
    for (const ArrayPart& part : contents.array_parts()) TRY(copy_array(part));
    return copies_.finish();
  }

  // The scene's own pieces are parts themselves, if they were saved.
  cudaError_t copy_around_lent_pieces(const LinearPart& part, AddressRange rest) {
    while (const std::optional<AddressRange> lent = first_lent_piece(rest, part.serial)) {
      TRY(copy_range(part, {rest.start, lent->start}));
      rest.start = lent->end;
    }
    return copy_range(part, rest);
  }

  cudaError_t copy_range(const LinearPart& part, AddressRange range) {
    while (range.start < range.end) {
      const AddressRange kept = storage_.range_from(part.offset + (range.start - part.address));
      const size_t bytes = std::min(range.end - range.start, kept.end - kept.start);
      TRY(copies_.add(is_saving_ ? kept.start : range.start, is_saving_ ? range.start : kept.start, bytes,
                      part.is_local));
      range.start += bytes;
    }
    return cudaSuccess;
  }

  cudaError_t copy_array(const ArrayPart& part) {
    CUDA_MEMCPY3D copy{};
    copy.srcMemoryType = is_saving_ ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    copy.dstMemoryType = is_saving_ ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY;
    (is_saving_ ? copy.srcArray : copy.dstArray) = part.array;
    (is_saving_ ? copy.dstDevice : copy.srcDevice) = storage_.range_from(part.offset).start;
    (is_saving_ ? copy.dstPitch : copy.srcPitch) = copy.WidthInBytes = part.row_bytes;
    (is_saving_ ? copy.dstHeight : copy.srcHeight) = copy.Height = part.rows;
    copy.Depth = part.slices;
    return copies_.add(copy);
  }

  const Storage& storage_;
  const CUstream stream_;
  const bool is_saving_;
  BulkCopy copies_;
};

void load_bulk_kernel(const ContextRef& context) { load_transfer_kernels_if_idle(context, {}); }

}  // namespace

cudaError_t Snapshot::save_in(Storage& storage, const SceneOnStream& place) {
  const std::lock_guard keep(place.scene.settings().account->keeping);
  TRY(next_.describe_memory(place, storage));
  // So that the next save and restore allocate nothing.
  saved_.reserve_for(next_);
  living_.reserve(place.scene.settings().account->allocations);
  TRY(storage.grow_to(next_.end_offset()));
  PartCopier copier(place, storage, Direction::kSave);
  const cudaError_t error = copier.copy(next_);
  if (error != cudaSuccess && copier.has_submitted() && &storage == storage_.get()) is_whole_ = false;
  TRY(error);
  std::swap(saved_, next_);
  is_whole_ = true;
  return cudaSuccess;
}

cudaError_t Snapshot::save(const SceneOnStream& place) {
  const std::lock_guard lock(mutex_);
  TRY(next_.describe_code(place, saved_));
  load_bulk_kernel(place.context);
  if (storage_ && storage_->is_in(place.context)) return save_in(*storage_, place);
  auto fresh = std::make_unique<Storage>();
  TRY(fresh->start_in(place.context));
  TRY(save_in(*fresh, place));
  storage_ = std::move(fresh);
  return cudaSuccess;
}

cudaError_t Snapshot::restore(const SceneOnStream& place) {
  const std::lock_guard lock(mutex_);
  if (!is_whole_) return fail(cudaErrorIllegalState, "the last save into the snapshot failed halfway");
  load_bulk_kernel(place.context);
  Account& account = *place.scene.settings().account;
  const std::lock_guard keep(account.keeping);
  list_memory(account, living_);
  TRY(saved_.check_against(place, living_));
  return PartCopier(place, *storage_, Direction::kRestore).copy(saved_);
}

size_t Snapshot::size() {
  const std::lock_guard lock(mutex_);
  return storage_ ? storage_->size() : 0;
}

cudaError_t Snapshot::clear() {
  const std::lock_guard lock(mutex_);
  is_whole_ = false;
  return storage_ ? storage_->clear() : cudaSuccess;
}

}  // namespace cudart_lite_impl
