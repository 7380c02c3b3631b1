// Public structs that begin with their own size, so that a caller built against an older or newer header still works.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace cudart_lite_impl {

template <class Struct>
cudaError_t check_size(const Struct* given) {
  TRY(require(given, "the struct"));
  if (given->size > sizeof given->size && given->size % alignof(Struct) == 0 && given->size <= 4096) return cudaSuccess;
  return fail(cudaErrorInvalidValue, "the struct's size member is %zu; set it to the struct's sizeof", given->size);
}

// Members that the caller does not have are zero. It must not have set any that we do not have.
template <class Struct>
cudaError_t read_struct(const Struct* given, Struct& whole) {
  TRY(check_size(given));
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  const size_t shared = std::min(given->size, sizeof whole);
  if (std::any_of(bytes + shared, bytes + given->size, [](unsigned char byte) { return byte != 0; })) {
    return fail(cudaErrorNotSupported, "the struct sets options that are newer than this library");
  }
  whole = {};
  memcpy(&whole, given, shared);
  return cudaSuccess;
}

template <class Struct>
cudaError_t write_struct(Struct whole, Struct* given) {
  TRY(check_size(given));
  whole.size = given->size;
  memset(given, 0, whole.size);
  memcpy(given, &whole, std::min(whole.size, sizeof whole));
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
