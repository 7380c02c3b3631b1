#include "registry/fatbin.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

namespace cudart_lite_impl {
namespace {

// Both layouts are inferred from files compiled by nvcc 11.8 to 13.2.
struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t unknown_2;
  uint32_t header_size;
  uint64_t padded_payload_size;
  uint32_t compressed_size;
  uint32_t unknown_20;
  uint16_t minor_version;
  uint16_t major_version;
  uint32_t architecture;
  uint32_t name_offset;
  uint32_t name_size;
  uint64_t flags;
  uint64_t unknown_48;
  uint64_t uncompressed_size;
};
static_assert(sizeof(ContainerHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr uint32_t kElfMagic = 0x464C457F;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kArchitectureSpecificFlag = 0x100000;
constexpr uint64_t kFamilySpecificFlag = 0x200000;
// No address space holds more, so a larger size is corrupt, and adding to a smaller one cannot overflow.
constexpr uint64_t kMaxContainerBytes = uint64_t{1} << 47;

template <typename Header>
std::optional<Header> read_header(ByteSpan bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

// The size that the container starting `bytes` claims, or 0.
uint64_t claimed_container_size(ByteSpan bytes) {
  const auto header = read_header<ContainerHeader>(bytes);
  if (!header || header->magic != kFatbinContainerMagic || header->header_size < sizeof(ContainerHeader)) return 0;
  return header->entries_size < kMaxContainerBytes ? header->header_size + header->entries_size : 0;
}

std::string_view entry_name(const EntryHeader& header, ByteSpan entry) {
  if (uint64_t{header.name_offset} + header.name_size > header.header_size) return {};
  const char* name = reinterpret_cast<const char*>(entry.data()) + header.name_offset;
  return {name, strnlen(name, header.name_size)};
}

struct Target {
  uint16_t architecture;
  uint16_t since;  // the first toolkit whose nvcc takes it, if that is after 11.8
  uint16_t until;  // the first that no longer does, or 0
};

// The latest first. CUDA 13 renamed sm_101 to sm_110.
constexpr Target kTargets[] = {{121, 12090, 0}, {120, 12080, 0}, {110, 13000, 0}, {103, 12090, 0}, {101, 12080, 13000},
                               {100, 12080, 0}, {90, 0, 0},      {89, 0, 0},      {88, 13000, 0},  {87, 0, 0},
                               {86, 0, 0},      {80, 0, 0},      {75, 0, 0},      {72, 0, 13000},  {70, 0, 13000},
                               {62, 0, 13000},  {61, 0, 13000},  {60, 0, 13000},  {53, 0, 13000},  {52, 0, 13000},
                               {50, 0, 13000},  {37, 0, 12000},  {35, 0, 12000}};

// Each of these is a family of its own: it shares machine code with no other architecture.
bool is_tegra(uint32_t architecture) {
  constexpr uint32_t kTegra[] = {32, 53, 62, 72, 87, 88, 101, 110};
  return std::ranges::count(kTegra, architecture) != 0;
}

uint32_t current_name(uint32_t architecture) { return architecture == 101 ? 110 : architecture; }

}  // namespace

ImageFormat image_format(ByteSpan image) {
  switch (read_header<uint32_t>(image).value_or(0)) {
    case kFatbinWrapperMagic:
      return ImageFormat::kWrapper;
    case kFatbinContainerMagic:
      return ImageFormat::kContainer;
    case kElfMagic:
      return ImageFormat::kElf;
    default:
      return ImageFormat::kOther;
  }
}

ImageFormat image_format(const void* image) {
  if (image == nullptr) return ImageFormat::kOther;
  const size_t readable = strnlen(static_cast<const char*>(image), sizeof(uint32_t));
  return image_format(ByteSpan(static_cast<const std::byte*>(image), readable));
}

bool is_unlinked_cubin(ByteSpan image) {
  constexpr size_t kTypeOffset = 16;
  constexpr std::byte kRelocatable{1};
  return image.size() > kTypeOffset && image_format(image) == ImageFormat::kElf && image[kTypeOffset] == kRelocatable;
}

ByteSpan without_byte_order_mark(ByteSpan text) {
  return text.size() >= 3 && memcmp(text.data(), "\xEF\xBB\xBF", 3) == 0 ? text.subspan(3) : text;
}

const char* wide_encoding_of(ByteSpan text) {
  // PTX starts with a mark or with ASCII, in either byte order.
  const auto starts_text = [](uint32_t letter) { return letter == 0xFEFF || (letter >= '\t' && letter <= '~'); };
  const auto bytes = read_header<std::array<uint8_t, 4>>(text);
  if (!bytes) return nullptr;
  const auto [a, b, c, d] = *bytes;
  if ((c == 0 && d == 0 && starts_text(b << 8 | a)) || (a == 0 && b == 0 && starts_text(c << 8 | d))) return "UTF-32";
  return starts_text(b << 8 | a) || starts_text(a << 8 | b) ? "UTF-16" : nullptr;
}

ByteSpan fatbin_container(ByteSpan bytes) {
  const uint64_t size = claimed_container_size(bytes);
  return size <= bytes.size() ? bytes.first(size) : ByteSpan();
}

ByteSpan fatbin_container(const void* container) {
  if (image_format(container) != ImageFormat::kContainer) return {};
  const auto* bytes = static_cast<const std::byte*>(container);
  return {bytes, claimed_container_size({bytes, sizeof(ContainerHeader)})};
}

FatbinContainers fatbin_containers(const void* image) {
  if (image_format(image) != ImageFormat::kWrapper) return {fatbin_container(image), {}};
  FatbinWrapper wrapper;
  std::memcpy(&wrapper, image, sizeof wrapper);
  if (wrapper.version != 1 && wrapper.version != 2) return {};
  size_t count = 0;
  if (wrapper.version == 2 && wrapper.linked_containers != nullptr) {
    while (wrapper.linked_containers[count] != nullptr) ++count;
  }
  return {fatbin_container(wrapper.container), {wrapper.linked_containers, count}};
}

bool runs_on(const FatbinEntry& entry, uint32_t architecture) {
  if (current_name(entry.architecture) == current_name(architecture)) return true;
  if (entry.suffix == 'a' || entry.architecture > architecture) return false;
  if (entry.kind != FatbinKind::kCubin && entry.suffix != 'f') return true;
  return entry.architecture / 10 == architecture / 10 && !is_tegra(entry.architecture) && !is_tegra(architecture);
}

std::string gencode_flag(FatbinKind kind, uint32_t architecture, int toolkit) {
  FatbinEntry entry;
  entry.kind = kind;
  for (const Target& target : kTargets) {
    entry.architecture = target.architecture;
    if (toolkit < target.since || (target.until != 0 && toolkit >= target.until)) continue;
    if (!runs_on(entry, architecture)) continue;
    char flag[64];
    snprintf(flag, sizeof flag, "-gencode arch=compute_%u,code=%s_%u", entry.architecture,
             kind == FatbinKind::kCubin ? "sm" : "compute", entry.architecture);
    return flag;
  }
  return {};
}

FatbinReader::FatbinReader(ByteSpan container) {
  const ByteSpan whole = fatbin_container(container);
  const auto header = read_header<ContainerHeader>(whole);
  if (!header) {
    stop("the fatbin's header is missing, or claims more bytes than there are");
  } else if (header->version != 1) {
    stop("the fatbin has an unknown version");
  } else {
    rest_ = whole.subspan(header->header_size);
  }
}

std::optional<FatbinEntry> FatbinReader::next() {
  if (rest_.empty()) return std::nullopt;
  const auto header = read_header<EntryHeader>(rest_);
  if (!header || header->header_size > rest_.size()) return stop("an entry's header is truncated");
  if (header->header_size < sizeof(EntryHeader)) return stop("an entry's header has an unknown layout");
  if (header->padded_payload_size > rest_.size() - header->header_size) return stop("an entry is truncated");

  FatbinEntry entry;
  entry.kind = static_cast<FatbinKind>(header->kind);
  entry.architecture = header->architecture;
  if ((header->flags & kArchitectureSpecificFlag) != 0) entry.suffix = 'a';
  if ((header->flags & kFamilySpecificFlag) != 0) entry.suffix = 'f';
  entry.major_version = header->major_version;
  entry.minor_version = header->minor_version;
  entry.name = entry_name(*header, rest_);
  entry.payload = rest_.subspan(header->header_size, header->padded_payload_size);
  entry.uncompressed_size = entry.payload.size();
  if ((header->flags & (kLz4Flag | kZstdFlag)) != 0) {
    if (header->compressed_size > entry.payload.size()) return stop("an entry's compressed data is truncated");
    entry.compression = (header->flags & kZstdFlag) != 0 ? FatbinCompression::kZstd : FatbinCompression::kLz4;
    entry.payload = entry.payload.first(header->compressed_size);
    entry.uncompressed_size = header->uncompressed_size;
  }
  rest_ = rest_.subspan(header->header_size + header->padded_payload_size);
  return entry;
}

std::nullopt_t FatbinReader::stop(const char* problem) {
  rest_ = {};
  problem_ = problem;
  return std::nullopt;
}

}  // namespace cudart_lite_impl
