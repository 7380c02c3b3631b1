#include "registry/may_print.h"

#include "registry/fatbin.h"

namespace cudart_lite_impl {
namespace {

bool entry_mentions(const FatbinEntry& entry, std::string_view word) {
  const std::string_view bytes(reinterpret_cast<const char*>(entry.payload.data()), entry.payload.size());
  return bytes.find(word) != bytes.npos;
}

// The header does not tell of a compression that our reader does not know, so the code must also look like its kind.
bool is_readable_entry(const FatbinEntry& entry) {
  if (entry.compression != FatbinCompression::kNone) return false;
  if (entry.kind == FatbinKind::kCubin) return image_format(entry.payload) == ImageFormat::kElf;
  return entry.kind == FatbinKind::kPtx && entry_mentions(entry, ".address_size");
}

}  // namespace

bool may_print(const void* code) {
  const auto has_readable_twin = [&](const FatbinEntry& entry) {
    bool has = false;
    for_each_fatbin_entry(code, [&](const FatbinEntry& other) {
      has |= other.architecture == entry.architecture && other.suffix == entry.suffix && is_readable_entry(other);
    });
    return has;
  };
  bool prints = !fatbin_containers(code).linked.empty();
  const char* const problem = for_each_fatbin_entry(code, [&](const FatbinEntry& entry) {
    prints = prints || (is_readable_entry(entry) ? entry_mentions(entry, "vprintf") : !has_readable_twin(entry));
  });
  return prints || problem != nullptr;
}

}  // namespace cudart_lite_impl
