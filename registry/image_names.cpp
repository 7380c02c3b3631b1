#include "registry/image_names.h"

#include <elf.h>

#include <algorithm>
#include <cctype>
#include <cstring>

namespace cudart_lite_impl {
namespace {

bool fits(ByteSpan bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

template <class T>
bool read_element(ByteSpan bytes, uint64_t table, uint64_t index, T& value) {
  if (!fits(bytes, table, (index + 1) * sizeof value)) return false;
  memcpy(&value, bytes.data() + table + index * sizeof value, sizeof value);
  return true;
}

std::string_view text_at(ByteSpan bytes, uint64_t offset) {
  if (offset >= bytes.size()) return {};
  const auto* start = reinterpret_cast<const char*>(bytes.data() + offset);
  return {start, strnlen(start, bytes.size() - offset)};
}

// Leaves out what else belongs to the compiler, such as sections.
void add_name(std::string_view name, ImageNames& found) {
  if (name.starts_with("$str") || name.starts_with("__unnamed")) found.literals.emplace(name);
  if (name.empty() || name[0] == '.' || name[0] == '$' || isdigit(static_cast<unsigned char>(name[0])) != 0) return;
  if (name.starts_with("__unnamed") || name.starts_with("__nv_reserved") || name.starts_with("__cudart")) return;
  found.names.emplace(name);
}

bool read_elf_names(ByteSpan elf, ImageNames& found) {
  constexpr unsigned char kKernelFlag = 0x10;  // in st_other
  Elf64_Ehdr header;
  Elf64_Shdr table;
  Elf64_Shdr strings;
  if (!read_element(elf, 0, 0, header)) return false;
  for (unsigned i = 0; i < header.e_shnum && read_element(elf, header.e_shoff, i, table); ++i) {
    if (table.sh_type != SHT_SYMTAB || !read_element(elf, header.e_shoff, table.sh_link, strings)) continue;
    Elf64_Sym symbol;
    for (uint64_t j = 0; j < table.sh_size / sizeof symbol && read_element(elf, table.sh_offset, j, symbol); ++j) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kKernelFlag) == 0) continue;
      add_name(text_at(elf, strings.sh_offset + symbol.st_name), found);
    }
    return true;
  }
  return false;
}

size_t length_through(std::string_view text, std::string_view end) {
  const size_t found = text.find(end, end.size());
  return found == std::string_view::npos ? text.size() : found + end.size();
}

// Every word outside brackets, comments and strings.
void read_ptx_names(std::string_view text, ImageNames& found) {
  const auto is_word = [](unsigned char letter) {
    return isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '.';
  };
  int depth = 0;
  bool in_device_function = false;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = std::ranges::find_if_not(text, is_word) - text.begin();
    if (length != 0) {
      const std::string_view word = text.substr(0, length);
      if (depth != 0) continue;
      if (!in_device_function) add_name(word, found);
      in_device_function = word == ".func";
    } else if (text.starts_with("//")) {
      length = length_through(text, "\n");
    } else if (text.starts_with("/*")) {
      length = length_through(text, "*/");
    } else if (text[0] == '"') {
      length = length_through(text, "\"");
    } else {
      depth += static_cast<int>(text[0] == '{' || text[0] == '(') - static_cast<int>(text[0] == '}' || text[0] == ')');
      length = 1;
    }
  }
}

bool is_truncated_elf(ByteSpan elf) {
  Elf64_Ehdr header;
  if (!read_element(elf, 0, 0, header) || !fits(elf, header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize))
    return true;
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section;
    if (!read_element(elf, header.e_shoff, i, section)) return true;
    if (section.sh_type == SHT_PROGBITS && !fits(elf, section.sh_offset, section.sh_size)) return true;
  }
  return false;
}

}  // namespace

ImageNames read_image_names(ByteSpan image) {
  ImageNames found;
  const auto read = [&found](ByteSpan code, bool is_elf) {
    if (!is_elf) read_ptx_names(text_at(code, 0), found);
    found.complete |= !is_elf || read_elf_names(code, found);
  };
  if (image_format(image) != ImageFormat::kContainer) {
    read(image, image_format(image) == ImageFormat::kElf);
    return found;
  }
  FatbinReader reader(fatbin_container(image));
  while (const std::optional<FatbinEntry> entry = reader.next()) {
    const bool is_code = entry->kind == FatbinKind::kCubin || entry->kind == FatbinKind::kPtx;
    if (is_code && entry->compression == FatbinCompression::kNone)
      read(entry->payload, entry->kind == FatbinKind::kCubin);
  }
  return found;
}

bool is_truncated(ByteSpan image) {
  const ImageFormat format = image_format(image);
  if (format == ImageFormat::kElf) return is_truncated_elf(image);
  return format == ImageFormat::kContainer && fatbin_container(image).empty();
}

}  // namespace cudart_lite_impl
