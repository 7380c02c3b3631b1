// Lets a reference's binding learn that its array has been freed, so that a hot reload never binds a stale handle.
#pragma once

#include <atomic>

#include "driver/driver.h"

namespace cudart_lite_impl {

class BoundArray {
 public:
  // `handle` is a CUarray or a CUmipmappedArray.
  explicit BoundArray(const void* handle);
  BoundArray(const BoundArray&) = delete;
  BoundArray& operator=(const BoundArray&) = delete;
  ~BoundArray();

  bool is_freed() const { return handle_.load() == nullptr; }

  // Call these before freeing. The second covers the levels too.
  static void will_free(CUarray array);
  static void will_free(CUmipmappedArray mipmap);

 private:
  static void forget(const void* handle);

  std::atomic<const void*> handle_;
  BoundArray* next_ = nullptr;  // in the list of all of them
  BoundArray** link_to_this_ = nullptr;
};

}  // namespace cudart_lite_impl
