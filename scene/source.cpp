#include "scene/source.h"

#include <atomic>

#include "base/os.h"

namespace cudart_lite_impl {
namespace {

constexpr uintptr_t kHandleTag = uintptr_t{0xC1} << 56;

}  // namespace

std::string Source::name() const { return own ? own->name : os::file_containing(registered.code()); }

std::vector<Symbol> Source::symbols() const {
  if (!own) return registered.symbols();
  std::vector<Symbol> symbols;
  symbols.reserve(own->symbols.size());
  for (const OwnImage::NamedSymbol& named : own->symbols) symbols.emplace_back(named.symbol).name = named.name.c_str();
  return symbols;
}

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
