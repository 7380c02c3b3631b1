// An image's code and symbols as one scene sees them: registered by nvcc's objects, added at run time, or reloaded.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "registry/registry.h"

namespace cudart_lite_impl {

// Code that a scene has copied, as a new image or in place of a registered one. Never changed once it is shared.
struct OwnImage {
  ImageId id = kNoImage;
  std::string name;
  std::vector<std::byte> code;
  std::vector<Symbol> symbols;
  bool all_symbols_known = true;  // compressed code shows only its kernels
};

// `own` overrides `registered`. A registered image may leave at any time, and then has no name, code or symbols.
struct Source {
  ImageId registered = kNoImage;
  std::shared_ptr<const OwnImage> own;

  explicit operator bool() const { return id() != kNoImage; }
  ImageId id() const { return own ? own->id : registered; }
  std::string name() const { return own ? own->name : file_of(registered); }
  ImageCode code() const { return own ? ImageCode::borrow(own->code.data()) : code_of(registered); }
  std::vector<Symbol> symbols() const { return own ? own->symbols : symbols_of(registered); }
};

// A handle for a symbol that has no host address. It is no valid address, and is never reused.
const void* new_symbol_handle();
bool is_symbol_handle(const void* key);

const char* kind_name(cudartLiteSymbolKind kind);

}  // namespace cudart_lite_impl
