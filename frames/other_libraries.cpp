#include "frames/other_libraries.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "base/os_modules.h"
#include "base/settings.h"
#include "driver/loader.h"
#include "frames/marker_search.h"

namespace cudart_lite_impl {
namespace {

struct KnownLibrary {
  std::string_view prefix;  // of its file's name
  const char* title;
};

constexpr KnownLibrary kSubmitters[] = {
    {"libcublas", "cuBLAS"},
    {"libcufft", "cuFFT"},
    {"libcudnn", "cuDNN"},
    {"libnccl", "NCCL"},
    {"libcurand", "cuRAND"},
    {"libcusparse", "cuSPARSE"},
    {"libcusolver", "cuSOLVER"},
    {"libcutensor", "cuTENSOR"},
    {"libcufile", "cuFile"},
    {"libnpp", "NPP"},
    {"libnvjpeg", "nvJPEG"},
    {"libnvinfer", "TensorRT"},
    {"libnvshmem", "NVSHMEM"},
    {"libnvoptix", "OptiX"},
    {"libnvcuvid", "NVDEC"},
    {"libnvidia-encode", "NVENC"},
    {"libnvidia-opticalflow", "NVIDIA Optical Flow"},
    {"libnvidia-ngx", "NGX"},
    {"libcudart.", "another CUDA runtime"},
    {"libcudart-", "another CUDA runtime"},
};

// These know the driver's functions, and put no work on a program's streams.
constexpr std::string_view kBystanders[] = {
    // The driver and its parts.
    "libcuda.so", "libcudadebugger", "libnvidia-", "libnvcuextend", "libGLX_nvidia", "libEGL_nvidia", "libnvdxgdmal",
    "libdxcore",
    // Compilers.
    "libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin",
    // Profilers and checkers.
    "libcupti", "libnvperf_", "libpcsamplingutil", "libcheckpoint.so", "libnvToolsExt", "libnvtx", "libToolsInjection",
    "libcuda-injection", "libInterceptorInjection", "libTreeLauncher", "libsanitizer-"};

// The first two show only in other modules, since we hold them ourselves.
constexpr Marker kMarkers[] = {
    {"that CUDART_LITE_DRIVER names", "holds another copy of cudart_lite"},
    {"cuGetProcAddress", "looks up the driver's functions"},
    {"cuLaunchKernel\0", "looks up the driver's functions"},
};

constinit std::mutex scan_mutex;
constinit std::atomic<uint64_t> loads_scanned{0};
constinit std::atomic<const char*> other_library{nullptr};
constinit char other_library_text[256];

// Under the lock, and only once.
bool settle_on(const os::Module& module, const char* what, const char* detail = "") {
  const std::string_view file = module.file_name();
  snprintf(other_library_text, sizeof other_library_text, "%.*s (%s%.64s)", std::min<int>(file.size(), 128),
           file.data(), what, detail);
  other_library = other_library_text;
  return true;
}

bool is_driver_function(std::string_view name) {
  return name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z';
}

const char* title_of_submitter(const os::Module& module) {
  const auto found = std::ranges::find_if(
      kSubmitters, [&](const KnownLibrary& library) { return module.file_name().starts_with(library.prefix); });
  return found != std::end(kSubmitters) ? found->title : nullptr;
}

bool is_bystander(const os::Module& module) {
  const auto has_prefix = [&](std::string_view prefix) { return module.file_name().starts_with(prefix); };
  return module.holds(address_in_driver()) || std::ranges::any_of(kBystanders, has_prefix) ||
         is_injected_tool(module.file_name());
}

const Marker* find_marker(const os::Module& module, std::span<const Marker> markers) {
  MarkerSearch search(markers);
  for (size_t part = 0; !module.constants(part).empty(); ++part) search.read(module.constants(part));
  return search.found();
}

bool settle_if_it_submits(const os::Module& module) {
  const bool is_ours = module.holds(&other_library);
  if (!is_ours) {
    if (const char* title = title_of_submitter(module)) return settle_on(module, title);
    if (is_bystander(module)) return false;
  }
  if (const char* function = module.find_import(is_driver_function)) return settle_on(module, "imports ", function);
  if (is_ours || !module.looks_up_symbols()) return false;
  const Marker* const marker = find_marker(module, kMarkers);
  return marker != nullptr && settle_on(module, marker->meaning);
}

}  // namespace

const char* other_library_with_gpu_work() {
  if (const char* known = other_library) return known;
  if (os::load_count() != loads_scanned) [[unlikely]] {
    const std::lock_guard lock(scan_mutex);
    if (other_library == nullptr) loads_scanned = os::visit_modules_since(loads_scanned, settle_if_it_submits);
  }
  return other_library;
}

}  // namespace cudart_lite_impl
