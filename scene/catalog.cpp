#include "scene/catalog.h"

#include <algorithm>
#include <utility>

#include "base/os.h"
#include "scene/current.h"
#include "scene/images.h"
#include "scene/names.h"

namespace cudart_lite_impl {
namespace {

struct Listed {
  const void* key;
  cudartLiteSymbolKind kind;
  ImageId image;
  std::string mangled;
};

std::vector<Listed> all_symbols(Scene& scene) {
  std::vector<Listed> listed;
  for (Source source = scene.source_after(0); source; source = scene.source_after(source.id())) {
    for (const Symbol& symbol : source.symbols()) listed.push_back({symbol.key, symbol.kind, source.id(), symbol.name});
  }
  return listed;
}

void show(const Listed& symbol, cudartLiteSymbolVisitor visit, void* user_data) {
  const std::string plain = os::demangle(symbol.mangled);
  const cudartLiteSymbolInfo info{symbol.key, symbol.kind, symbol.image, plain.c_str(), symbol.mangled.c_str()};
  visit(&info, user_data);
}

// How many pairs of neighbouring letters of `wanted` are in `name`, which puts a misspelt name's target first.
size_t likeness(std::string_view wanted, std::string_view name) {
  size_t shared = 0;
  for (size_t i = 0; i + 1 < wanted.size(); ++i)
    shared += name.find(wanted.substr(i, 2)) != std::string_view::npos ? 1 : 0;
  return shared;
}

void list_candidates(Scene& scene, std::vector<Listed> candidates, const char* wanted) {
  constexpr size_t kShown = 10;
  for (size_t shown = 0; shown < kShown && !candidates.empty(); ++shown) {
    const auto best =
        std::ranges::max_element(candidates, {}, [&](const Listed& each) { return likeness(wanted, each.mangled); });
    const Source source = scene.source(best->image);
    extend_sentence("%s%.200s (in %s)", shown == 0 ? ": " : "; ", os::demangle(best->mangled).c_str(),
                    source ? source.name().c_str() : "an image that has gone");
    candidates.erase(best);
  }
  if (!candidates.empty()) extend_sentence("; and %zu more", candidates.size());
}

cudaError_t match_symbol(Scene& scene, cudartLiteSymbolKind kind, const char* name, const void*& key) {
  std::vector<Listed> symbols = all_symbols(scene);
  std::erase_if(symbols, [kind](const Listed& symbol) { return symbol.kind != kind; });
  std::vector<Listed> matches;
  NameMatch best = NameMatch::kPartial;
  for (const Listed& symbol : symbols) {
    const NameMatch match = match_name(name, symbol.mangled.c_str());
    if (match < best) continue;
    if (std::exchange(best, match) != match) matches.clear();
    // Several images may register one host address.
    if (std::ranges::count(matches, symbol.key, &Listed::key) == 0) matches.push_back(symbol);
  }
  if (matches.size() == 1) {
    key = matches[0].key;
    return cudaSuccess;
  }
  if (matches.empty()) {
    fail(cudaErrorSymbolNotFound, "scene \"%s\" has no %s named \"%.200s\"%s", scene.name(), kind_name(kind), name,
         symbols.empty() ? ", nor any other" : "; it has");
    list_candidates(scene, std::move(symbols), name);
    return cudaErrorSymbolNotFound;
  }
  fail(cudaErrorInvalidValue, "\"%.200s\" could be any of %zu %ss", name, matches.size(), kind_name(kind));
  list_candidates(scene, std::move(matches), name);
  return cudaErrorInvalidValue;
}

}  // namespace

void list_images(Scene& scene, cudartLiteImageVisitor visit, void* user_data) {
  std::vector<std::pair<ImageId, std::string>> images;
  for (Source source = scene.source_after(0); source; source = scene.source_after(source.id())) {
    images.emplace_back(source.id(), source.name());
  }
  for (const auto& [id, name] : images) {
    const cudartLiteImageInfo info{id, name.c_str(), scene.loaded_library(id) ? 1 : 0};
    visit(&info, user_data);
  }
}

void list_symbols(Scene& scene, cudartLiteSymbolVisitor visit, void* user_data) {
  for (const Listed& symbol : all_symbols(scene)) show(symbol, visit, user_data);
}

cudaError_t describe_symbol(Scene& scene, const void* key, cudartLiteSymbolVisitor visit, void* user_data) {
  Symbol symbol{};
  const Source source = scene.source_of(key, symbol);
  if (!source) return fail(cudaErrorSymbolNotFound, "%p is no symbol of scene \"%s\"", key, scene.name());
  show({symbol.key, symbol.kind, source.id(), symbol.name}, visit, user_data);
  return cudaSuccess;
}

cudaError_t find_symbol_by_name(Scene& scene, cudartLiteSymbolKind kind, const char* name, const void*& key) {
  key = nullptr;
  TRY(require(name, "name"));
  if (static_cast<unsigned>(kind) > cudartLiteSymbolSurface) {
    return fail(cudaErrorInvalidValue, "%d is not a kind of symbol", kind);
  }
  if (kind != cudartLiteSymbolKernel && has_hidden_symbols(scene)) {
    TRY(inside_scene(scene.settings().handle,
                     [&](Instance& instance) { return uncover_symbol(instance, kind, name); }));
  }
  return match_symbol(scene, kind, name, key);
}

}  // namespace cudart_lite_impl
