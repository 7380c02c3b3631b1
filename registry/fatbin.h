// Reads the headers of nvcc's images: a wrapper points to containers, and a container holds entries.
// The format is not documented, so nothing here may decide whether a real driver gets to load an image.
// The reader never allocates, throws, decompresses or reads outside the span that it was given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cudart_lite_impl {

using ByteSpan = std::span<const std::byte>;

inline constexpr uint32_t kFatbinWrapperMagic = 0x466243B1;
inline constexpr uint32_t kFatbinContainerMagic = 0xBA55ED50;

// What __cudaRegisterFatBinary is given.
struct FatbinWrapper {
  uint32_t magic;
  uint32_t version;
  const void* container;
  const void* const* linked_containers;  // in version 2 (device-linked): one for each object, then null
};

// Anything else is taken for PTX text, as the driver does.
enum class ImageFormat { kWrapper, kContainer, kElf, kOther };

ImageFormat image_format(ByteSpan image);
// Reads at most four bytes, and none past a null byte.
ImageFormat image_format(const void* image);

// A cubin from nvcc -rdc that has not been device-linked, which the driver refuses.
bool is_unlinked_cubin(ByteSpan image);

// PTX as some editors save it starts with one.
ByteSpan without_byte_order_mark(ByteSpan text);
// "UTF-16" or "UTF-32" for such text, with or without a mark. Otherwise null.
const char* wide_encoding_of(ByteSpan text);

// The container that starts `bytes`, without what follows it. Empty if it is truncated or is no container.
ByteSpan fatbin_container(ByteSpan bytes);
// The same for a container in memory, whose own header is trusted for its size.
ByteSpan fatbin_container(const void* container);

// The containers behind a pointer to a wrapper or a container. Both are empty for anything else.
struct FatbinContainers {
  ByteSpan main;
  std::span<const void* const> linked;  // with -rdc, each object's: pass them to fatbin_container()
};
FatbinContainers fatbin_containers(const void* image);

// Other values occur, and mean a kind that this reader does not know.
enum class FatbinKind : uint16_t { kPtx = 1, kCubin = 2, kLtoIr = 8 };
enum class FatbinCompression { kNone, kLz4, kZstd };

struct FatbinEntry {
  FatbinKind kind{};
  uint32_t architecture = 0;  // 90 for sm_90 and compute_90
  char suffix = '\0';         // 'a' or 'f' for such a target
  uint16_t major_version = 0;
  uint16_t minor_version = 0;  // of PTX, its ISA version
  FatbinCompression compression = FatbinCompression::kNone;
  uint64_t uncompressed_size = 0;  // as the header claims
  ByteSpan payload;
  std::string_view name;  // the source file, if recorded
};

// Whether a GPU (90 for compute capability 9.0) can run a cubin entry, or a PTX or LTO entry can be compiled for it.
bool runs_on(const FatbinEntry& entry, uint32_t architecture);

// The -gencode flag with which a toolkit's nvcc (13000 for CUDA 13.0) makes the latest cubin or PTX that runs on a GPU.
// Empty if it can make none.
std::string gencode_flag(FatbinKind kind, uint32_t architecture, int toolkit);

// Walks one container: `while (auto entry = reader.next())`, then look at problem().
class FatbinReader {
 public:
  explicit FatbinReader(ByteSpan container);

  std::optional<FatbinEntry> next();
  // Why the walk stopped early, as a clause ("an entry is truncated"), or null.
  const char* problem() const { return problem_; }

 private:
  std::nullopt_t stop(const char* problem);

  ByteSpan rest_;
  const char* problem_ = nullptr;
};

// Calls `visit(entry)` for every entry of every container of an image in memory. Returns the first problem, or null.
template <typename Visit>
const char* for_each_fatbin_entry(const void* image, Visit&& visit) {
  const char* problem = nullptr;
  const auto walk = [&](ByteSpan container) {
    FatbinReader reader(container);
    while (const std::optional<FatbinEntry> entry = reader.next()) visit(*entry);
    if (problem == nullptr) problem = reader.problem();
  };
  const FatbinContainers containers = fatbin_containers(image);
  walk(containers.main);
  for (const void* linked : containers.linked) walk(fatbin_container(linked));
  return problem;
}

}  // namespace cudart_lite_impl
