#include "simulator/image/decompress.h"

#include <lz4.h>
#include <zstd.h>

#include <cstring>
#include <memory>

namespace cudart_lite_impl {
namespace {

bool unpack(const FatbinEntry& entry, char* output) {
  const char* input = reinterpret_cast<const char*>(entry.payload.data());
  if (entry.compression == FatbinCompression::kZstd) {
    return ZSTD_decompress(output, entry.uncompressed_size, input, entry.payload.size()) == entry.uncompressed_size;
  }
  if (entry.payload.size() > LZ4_MAX_INPUT_SIZE) return false;
  const int size = static_cast<int>(entry.uncompressed_size);
  return LZ4_decompress_safe(input, output, static_cast<int>(entry.payload.size()), size) == size;
}

}  // namespace

std::string decompress(const FatbinEntry& entry) {
  if (entry.uncompressed_size > kMaxDecompressedBytes) {
    throw CorruptImage("an entry claims to unpack to " + std::to_string(entry.uncompressed_size) +
                       " bytes, above the limit of " + std::to_string(kMaxDecompressedBytes));
  }
  const char* data = reinterpret_cast<const char*>(entry.payload.data());
  std::unique_ptr<char[]> unpacked;
  if (entry.compression != FatbinCompression::kNone) {
    // Left uninitialised, so that a false size costs no time.
    unpacked = std::make_unique_for_overwrite<char[]>(entry.uncompressed_size);
    if (!unpack(entry, unpacked.get())) throw CorruptImage("an entry's compressed data is corrupt");
    data = unpacked.get();
  }
  return {data, entry.kind == FatbinKind::kPtx ? strnlen(data, entry.uncompressed_size) : entry.uncompressed_size};
}

}  // namespace cudart_lite_impl
