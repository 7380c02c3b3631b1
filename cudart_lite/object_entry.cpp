#include "cudart_lite/object_entry.h"

#include "base/log.h"

namespace cudart_lite_impl {
namespace {

cudaError_t revive_unknown_context(bool& found) {
  CUcontext context = nullptr;
  TRY(ensure_driver());
  TRY(cu::CtxGetCurrent(&context));
  found = context != nullptr;
  note_no_context();  // keeps ensure_context() from asking for the id again
  return found ? ensure_context() : cudaSuccess;
}

// A warm call costs what it does in entry().
ALWAYS_INLINE cudaError_t revive_any_context(bool& found) {
  TRY(notice_new_images());
  found = is_known_context_current(last_usable_context());
  return found ? cudaSuccess : revive_unknown_context(found);
}

// Lets the sentence of a later fault list that context's launches. Once it has faulted, the driver withholds its id.
void note_context_of(cudaStream_t stream) {
  CUcontext context = nullptr;
  ContextId id = 0;
  if (cu::StreamGetCtx(stream, &context) == cudaSuccess && cu::CtxGetId(context, &id) == cudaSuccess) {
    note_context_of_work(id);
  }
}

// Null for a pointer that the driver does not know, and for memory from a pool.
cudaError_t find_owner(const void* pointer, CUcontext& context) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_CONTEXT;
  void* value = &context;
  return cu::PointerGetAttributes(1, &attribute, &value, to_device_pointer(pointer));
}

}  // namespace

cudaError_t revive_context() {
  bool found = false;
  return revive_any_context(found);
}

cudaError_t prepare_stream(cudaStream_t& stream) {
  if (is_default_stream(stream)) {
    TRY(ensure_started_in_context());
    return map_stream(stream);
  }
  bool found = false;
  TRY(revive_any_context(found));
  if (!found) note_context_of(stream);
  return cudaSuccess;
}

cudaError_t is_primary_active(CUdevice device, bool& active) {
  unsigned flags = 0;
  int state = 0;
  TRY(cu::DevicePrimaryCtxGetState(device, &flags, &state));
  active = state != 0;
  return cudaSuccess;
}

cudaError_t fail_with_nothing_to_borrow() {
  return fail(cudaErrorInvalidValue,
              "this thread has no context, and its device's primary context is not active; make the object's current");
}

cudaError_t BorrowedContext::take(const void* pointer) {
  TRY(revive_any_context(found_));
  if (found_) return cudaSuccess;
  CUcontext context = nullptr;
  if (pointer != nullptr) TRY(find_owner(pointer, context));
  if (context == nullptr) TRY(retain_active_primary(context));
  if (context == nullptr) return cudaSuccess;
  TRY(cu::CtxPushCurrent(context));
  found_ = borrowed_ = true;
  return cudaSuccess;
}

cudaError_t BorrowedContext::retain_active_primary(CUcontext& context) {
  int ordinal = 0;
  bool active = false;
  TRY(current_device(ordinal));
  TRY(to_driver_device(ordinal, device_));
  TRY(is_primary_active(device_, active));
  if (active) TRY(cu::DevicePrimaryCtxRetain(&context, device_));
  retained_ = active;
  return cudaSuccess;
}

void BorrowedContext::give_back() {
  CUcontext popped = nullptr;
  if (borrowed_) clean_up("giving back a borrowed context", [&] { return cu::CtxPopCurrent(&popped); });
  if (retained_) clean_up("releasing a borrowed context", [&] { return cu::DevicePrimaryCtxRelease(device_); });
  note_no_context();
}

}  // namespace cudart_lite_impl
