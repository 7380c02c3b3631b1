#include "registry/image_code.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>

#include "base/os.h"

namespace cudart_lite_impl {
namespace {

constexpr int kOldestToolkit = 11;

// 0 if the entry does not tell.
int toolkit_major_of(const FatbinEntry& entry) {
  // CUDA 11 has PTX 7, and so on.
  if (entry.kind == FatbinKind::kPtx) return entry.major_version + 4;
  // Cubins have had version 1.8 since CUDA 12.8 from sm_100 on, and since 13.0 for the rest.
  if (entry.kind != FatbinKind::kCubin || entry.architecture >= 100) return 0;
  return entry.minor_version >= 8 ? 13 : kOldestToolkit;
}

}  // namespace

ImageCode ImageCode::borrow(const void* code) {
  ImageCode borrowed;
  borrowed.code_ = code;
  return borrowed;
}

ImageCode ImageCode::secure(const void* code) {
  ImageCode secured = borrow(code);
  const void* const main = fatbin_containers(code).main.data();
  secured.is_permanent_ = os::segment_containing(code).is_in_program && os::segment_containing(main).is_in_program;
  if (secured.is_permanent_) {
    secured.outlasts_us_ = true;
  } else if (os::is_in_own_module(code)) {  // no thread may be inside that while it is unloaded
    secured.outlasts_us_ = os::is_in_own_module(main);
  } else {
    secured.code_ = secured.copy(code);
  }
  return secured;
}

const void* ImageCode::keep(ByteSpan bytes) {
  std::vector<uint64_t>& part = parts_.emplace_back(bytes.size() / sizeof(uint64_t) + 1);
  return memcpy(part.data(), bytes.data(), bytes.size());
}

const void* ImageCode::copy(const void* code) {
  const FatbinContainers containers = fatbin_containers(code);
  const auto is_unknown = [](const void* linked) { return fatbin_container(linked).empty(); };
  if (containers.main.empty() || std::ranges::any_of(containers.linked, is_unknown)) return code;
  const void* const main = keep(containers.main);
  if (image_format(code) != ImageFormat::kWrapper) return main;

  std::vector<const void*> linked;
  linked.reserve(containers.linked.size() + 1);
  for (const void* each : containers.linked) linked.push_back(keep(fatbin_container(each)));
  linked.push_back(nullptr);
  FatbinWrapper wrapper{kFatbinWrapperMagic, static_cast<const FatbinWrapper*>(code)->version, main, nullptr};
  if (wrapper.version == 2)
    wrapper.linked_containers = static_cast<const void* const*>(keep(std::as_bytes(std::span(linked))));
  return keep(std::as_bytes(std::span(&wrapper, 1)));
}

int toolkit_major_of(const void* code) {
  int told = 0;
  bool has_entries = false;
  for_each_fatbin_entry(code, [&](const FatbinEntry& entry) {
    told = std::max(told, toolkit_major_of(entry));
    has_entries = true;
  });
  // A build serves the toolkit that it was built with.
  return told == 0 && has_entries ? CUDART_VERSION / 1000 : told;
}

bool may_omit_unused_references(const void* code) {
  bool has_new_entry = false;
  bool has_old_ptx = false;  // a cubin does not tell CUDA 11 from 12
  for_each_fatbin_entry(code, [&](const FatbinEntry& entry) {
    const int toolkit = toolkit_major_of(entry);
    has_new_entry |= toolkit >= 12;
    has_old_ptx |= entry.kind == FatbinKind::kPtx && toolkit < 12;
  });
  return has_new_entry || !has_old_ptx;
}

}  // namespace cudart_lite_impl
