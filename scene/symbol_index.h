// A scene's symbols at one moment, with a hash table of their names. Never changed once it is built.
#pragma once

#include <span>
#include <string_view>

#include "scene/source.h"

namespace cudart_lite_impl {

struct ListedSymbol {
  const void* key;
  cudartLiteSymbolKind kind;
  ImageId image;
  std::string mangled;
};

class SymbolIndex {
 public:
  // Both change whenever the symbols do.
  struct Edition {
    uint64_t registry = 0;
    uint64_t scene = 0;
    bool operator==(const Edition&) const = default;
  };

  SymbolIndex(Edition edition, std::vector<ListedSymbol> symbols);

  Edition edition() const { return edition_; }
  std::span<const ListedSymbol> all() const { return symbols_; }
  // In their order, every symbol that `name` matches exactly or as a qualified name, and perhaps others.
  std::vector<const ListedSymbol*> candidates_for(std::string_view name) const;

 private:
  struct Entry {
    size_t hash;
    uint32_t symbol;
    uint32_t next;  // in its bucket, counting from 1, as the buckets do
  };

  void add(std::string_view name, uint32_t symbol);

  const Edition edition_;
  const std::vector<ListedSymbol> symbols_;
  std::vector<uint32_t> buckets_;
  std::vector<Entry> entries_;
};

}  // namespace cudart_lite_impl
