// A registered image's code, in a form that may be handed to the driver with no lock held.
#pragma once

#include <cstdint>
#include <vector>

#include "registry/fatbin.h"

namespace cudart_lite_impl {

class ImageCode {
 public:
  ImageCode() = default;
  ImageCode(ImageCode&&) = default;
  ImageCode& operator=(ImageCode&&) = default;

  // The caller keeps `code` in memory.
  static ImageCode borrow(const void* code);
  // Copies code that another thread's dlclose could take away. An image of unknown layout can only be borrowed.
  static ImageCode secure(const void* code);

  // Null if there is no image.
  const void* get() const { return code_; }
  // Whether it lies in the program itself, and so stays for ever.
  bool is_permanent() const { return is_permanent_; }
  // Whether it lies there or in our own module, and so stays for as long as we can be called.
  bool outlasts_us() const { return outlasts_us_; }

 private:
  const void* keep(ByteSpan bytes);
  const void* copy(const void* code);

  const void* code_ = nullptr;
  bool is_permanent_ = false;
  bool outlasts_us_ = false;
  std::vector<std::vector<uint64_t>> parts_;
};

// The major version of the toolkit that made a fatbin. Drivers of an earlier one can load none of it.
// 0 if it is no fatbin that we can read.
int toolkit_major_of(const void* code);

// nvcc 12.9 and later register the texture and surface references that no kernel uses, and leave them out of the code.
// False only for code that is surely CUDA 11's, where a missing one is an error, as in its libcudart.
bool may_omit_unused_references(const void* code);

}  // namespace cudart_lite_impl
