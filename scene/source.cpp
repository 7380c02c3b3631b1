#include "scene/source.h"

#include <atomic>

namespace cudart_lite_impl {
namespace {

constexpr uintptr_t kHandleTag = uintptr_t{0xC1} << 56;

}  // namespace

const void* new_symbol_handle() {
  static std::atomic<uintptr_t> last{kHandleTag};
  return reinterpret_cast<const void*>(++last);
}

bool is_symbol_handle(const void* key) { return reinterpret_cast<uintptr_t>(key) >> 56 == kHandleTag >> 56; }

const char* kind_name(cudartLiteSymbolKind kind) {
  constexpr const char* kNames[] = {"kernel", "variable", "texture reference", "surface reference"};
  return kNames[kind];
}

}  // namespace cudart_lite_impl
