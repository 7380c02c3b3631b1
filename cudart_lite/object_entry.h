// The entry forms of clean-ups, queries and waits that name an object. They neither create a primary context nor leave
// a thread with one. Like every call, they revive a current primary context that was reset.
#pragma once

#include "cudart_lite/entry.h"

namespace cudart_lite_impl {

// Like ensure_context(), but a thread that has none is left so.
cudaError_t revive_context();
// The same, but a default stream belongs to the thread's own device, so it gets a context. It maps stream 0.
cudaError_t prepare_stream(cudaStream_t& stream);

// Lends a context to a thread that has none, until the end of the scope.
class BorrowedContext {
 public:
  BorrowedContext() = default;
  BorrowedContext(const BorrowedContext&) = delete;
  BorrowedContext& operator=(const BorrowedContext&) = delete;
  ~BorrowedContext() {
    if (borrowed_ || retained_) give_back();
  }

  // Takes the one that owns `pointer`, or else the primary context that the thread would get, if that is active.
  cudaError_t take(const void* pointer = nullptr);
  // Whether the thread has a context now, its own or a borrowed one.
  bool found() const { return found_; }

 private:
  cudaError_t retain_active_primary(CUcontext& context);
  void give_back();

  CUdevice device_ = 0;
  bool found_ = false, borrowed_ = false, retained_ = false;
};

cudaError_t is_primary_active(CUdevice device, bool& active);
COLD cudaError_t fail_with_nothing_to_borrow();

// Runs `body` in the thread's context or a borrowed one. Where there is neither, nothing that needs one can be valid.
template <class Body>
cudaError_t in_borrowed_context(const void* pointer, Body&& body) {
  BorrowedContext context;
  TRY(context.take(pointer));
  const cudaError_t error = body();
  return error == cudaErrorDeviceUninitialized && !context.found() ? fail_with_nothing_to_borrow() : error;
}

// For calls that the driver serves with no current context.
template <class Body>
cudaError_t entry_on_object(Body&& body, const char* function = CALLER_NAME) {
  return entry_without_driver(
      [&] {
        TRY(revive_context());
        return body();
      },
      function);
}

template <class Body>
cudaError_t entry_on_stream(cudaStream_t& stream, Body&& body, const char* function = CALLER_NAME) {
  return entry_without_driver(
      [&] {
        TRY(prepare_stream(stream));
        return body();
      },
      function);
}

// For calls that the driver serves only in a context. `pointer` may tell which.
template <class Body>
cudaError_t entry_on_pointer(const void* pointer, Body&& body, const char* function = CALLER_NAME) {
  return entry_without_driver([&] { return in_borrowed_context(pointer, body); }, function);
}

template <class Body>
cudaError_t entry_borrowing(Body&& body, const char* function = CALLER_NAME) {
  return entry_on_pointer(nullptr, body, function);
}

// The same, for work that goes into a stream.
template <class Body>
cudaError_t entry_borrowing(cudaStream_t& stream, Body&& body, const char* function = CALLER_NAME) {
  return entry_on_stream(
      stream, [&] { return in_borrowed_context(nullptr, [&] { return using_stream(stream, body); }); }, function);
}

// The same, for calls that free something: see entry_to_free().
template <class Body>
cudaError_t entry_to_free_borrowing(Body&& body, const char* function = CALLER_NAME) {
  return entry_to_free([&] { return in_borrowed_context(nullptr, body); }, function);
}

}  // namespace cudart_lite_impl
