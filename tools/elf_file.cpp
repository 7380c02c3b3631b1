#include "tools/elf_file.h"

#include <ar.h>

#include <cstdlib>

namespace cudart_lite_impl::tool {
namespace {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

template <typename T>
T* checked(T* result) {
  if (result == nullptr) throw BadFile(std::string("corrupt ELF file: ") + elf_errmsg(-1));
  return result;
}

ElfHandle open_elf(std::span<char> bytes) {
  elf_version(EV_CURRENT);
  return {checked(elf_memory(bytes.data(), bytes.size())), elf_end};
}

}  // namespace

ElfFile::ElfFile(std::span<char> bytes) : elf_(open_elf(bytes)) {
  if (elf_kind(elf_.get()) != ELF_K_ELF) throw BadFile("corrupt ELF file: its header is truncated or invalid");
  checked(gelf_getehdr(elf_.get(), &header_));
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_.get(), handle)) != nullptr;) {
    sections_.push_back({{}, handle});
    checked(gelf_getshdr(handle, &sections_.back().header));
  }
  if (sections_.empty()) throw BadFile("corrupt ELF file: its table of sections is truncated or missing");
}

std::string_view ElfFile::string_at(size_t table, size_t offset) const {
  return checked(elf_strptr(elf_.get(), table, offset));
}

std::vector<ElfSection> ElfFile::sections(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) throw BadFile("corrupt ELF file: its sections have no names");
  std::vector<ElfSection> found;
  for (const Section& section : sections_) {
    if (section.header.sh_type == SHT_NOBITS || string_at(names, section.header.sh_name) != name) continue;
    const Elf_Data* data = checked(elf_rawdata(section.handle, nullptr));
    found.push_back({section.header.sh_addr, {static_cast<const std::byte*>(data->d_buf), data->d_size}});
  }
  return found;
}

std::vector<ElfSymbol> ElfFile::symbols() const {
  std::vector<ElfSymbol> found;
  for (const Section& section : sections_) {
    if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = checked(elf_getdata(section.handle, nullptr));
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry) != nullptr; ++i) {
      const std::string_view name = string_at(section.header.sh_link, entry.st_name);
      found.push_back({name.substr(0, name.find('@')), entry});  // without a symbol version
    }
  }
  return found;
}

std::vector<std::string> ElfFile::needed_libraries() const {
  std::vector<std::string> found;
  for (const Section& section : sections_) {
    if (section.header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* data = checked(elf_getdata(section.handle, nullptr));
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED) found.emplace_back(string_at(section.header.sh_link, entry.d_un.d_val));
    }
  }
  return found;
}

std::optional<uint64_t> ElfFile::relocated_pointer(uint64_t address) const {
  for (const Section& section : sections_) {
    if (section.header.sh_type != SHT_RELA) continue;
    Elf_Data* data = checked(elf_getdata(section.handle, nullptr));
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(data, i, &entry) != nullptr; ++i) {
      if (entry.r_offset == address && entry.r_addend != 0) return entry.r_addend;
    }
  }
  return std::nullopt;
}

std::vector<ArchiveMember> archive_members(std::span<char> archive) {
  const ElfHandle elf = open_elf(archive);
  std::vector<ArchiveMember> members;
  size_t end = SARMAG;
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
    const ElfHandle member(elf_begin(-1, next, elf.get()), elf_end);
    const Elf_Arhdr* header = member ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr) break;
    const size_t offset = elf_getbase(member.get());
    // libelf cuts a size down to what the file has, so the size that was written is read here.
    const auto* written = reinterpret_cast<const ar_hdr*>(archive.data() + offset) - 1;
    const size_t size = strtoull(written->ar_size, nullptr, 10);
    if (size > archive.size() - offset) throw BadFile("corrupt archive: a member is truncated");
    // The names of the symbol index and of the table of long names start with a slash.
    if (header->ar_name[0] != '/') members.push_back({header->ar_name, archive.subspan(offset, size)});
    end = offset + size + size % 2;
    next = elf_next(member.get());
  }
  if (end < archive.size()) throw BadFile("corrupt archive: a member's header is truncated or invalid");
  return members;
}

}  // namespace cudart_lite_impl::tool
