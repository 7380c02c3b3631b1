// The device code of one source file or one device link: its architectures and kernels.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "registry/fatbin.h"

namespace cudart_lite_impl::tool {

enum class Linkage {
  kWhole,         // compiled without -rdc
  kRelocatable,   // compiled with -rdc
  kDeviceLinked,  // made from relocatable images
};

struct DeviceImage {
  Linkage linkage = Linkage::kWhole;
  std::string source;                // if the compiler recorded it
  std::vector<FatbinEntry> entries;  // without their payloads and names
  std::set<std::string> kernels;     // mangled
  int toolkit_major = 0;             // of the compiler, or 0 if nothing tells
};

// Each throws BadFile.
DeviceImage read_container(ByteSpan container);
DeviceImage read_cubin(std::string cubin);
DeviceImage read_ptx(const std::string& text);

bool looks_like_ptx(std::string_view text);
// As nvcc spells it: sm_90a, compute_90, lto_90.
std::string target_name(const FatbinEntry& entry);
std::vector<std::string> target_names(const DeviceImage& image);
std::string demangled(const std::string& name);

}  // namespace cudart_lite_impl::tool
