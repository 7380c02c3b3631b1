#include "scene/symbol_index.h"

#include <algorithm>

#include "scene/names.h"

namespace cudart_lite_impl {

SymbolIndex::SymbolIndex(Edition edition, std::vector<ListedSymbol> symbols)
    : edition_(edition), symbols_(std::move(symbols)), buckets_(4 * symbols_.size() + 1) {
  for (uint32_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    add(symbols_[symbol].mangled, symbol);
    for (const std::string& form : qualified_forms(symbols_[symbol].mangled.c_str())) add(form, symbol);
  }
}

void SymbolIndex::add(std::string_view name, uint32_t symbol) {
  const size_t hash = std::hash<std::string_view>()(name);
  if (!entries_.empty() && entries_.back().hash == hash && entries_.back().symbol == symbol) return;
  uint32_t& bucket = buckets_[hash % buckets_.size()];
  entries_.push_back({hash, symbol, bucket});
  bucket = entries_.size();
}

std::vector<const ListedSymbol*> SymbolIndex::candidates_for(std::string_view name) const {
  std::vector<const ListedSymbol*> found;
  const std::string query = comparable_query(name);
  for (const std::string_view spelling : {name, std::string_view(query)}) {
    const size_t hash = std::hash<std::string_view>()(spelling);
    for (uint32_t at = buckets_[hash % buckets_.size()]; at != 0; at = entries_[at - 1].next) {
      if (entries_[at - 1].hash == hash) found.push_back(&symbols_[entries_[at - 1].symbol]);
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace cudart_lite_impl
