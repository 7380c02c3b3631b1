// An image's code and symbols as one scene sees them: registered by nvcc's objects, added at run time, or reloaded.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "registry/registry.h"

namespace cudart_lite_impl {

// Code that a scene has copied, as a new image or in place of a registered one. Never changed once it is shared.
struct OwnImage {
  struct NamedSymbol {
    Symbol symbol;  // its name is not set
    std::string name;
  };

  ImageId id = 0;
  std::string name;
  std::vector<std::byte> code;
  std::vector<NamedSymbol> symbols;
  bool all_symbols_known = true;  // compressed code shows only its kernels
};

// While this lives, the code and the symbols' names stay in memory. `own` overrides `registered`.
struct Source {
  ImagePin registered;
  std::shared_ptr<const OwnImage> own;

  explicit operator bool() const { return registered || own; }
  ImageId id() const { return own ? own->id : registered.id(); }
  const void* code() const { return own ? own->code.data() : registered.code(); }
  std::string name() const;
  std::vector<Symbol> symbols() const;
};

// A handle for a symbol that has no host address. It is no valid address, and is never reused.
const void* new_symbol_handle();
bool is_symbol_handle(const void* key);

const char* kind_name(cudartLiteSymbolKind kind);

}  // namespace cudart_lite_impl
