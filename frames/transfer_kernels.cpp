#include "frames/transfer_kernels.h"

#include <array>
#include <bit>
#include <boost/container/flat_map.hpp>
#include <chrono>
#include <thread>

#include "base/global.h"
#include "base/log.h"
#include "base/pause.h"
#include "driver/captures.h"
#include "frames/transfer_ptx.h"

namespace cudart_lite_impl {
namespace {

static_assert(kSmallBatchBytes == 256 && kLargeBatchBytes == 1024 && kBulkBatchBytes == 4080 && kHasCome == 256);
#define TRANSFER_KERNELS_PTX(wait)                                \
  TRANSFER_KERNEL_PTX("cudart_lite_transfer_small", "256", wait)  \
  TRANSFER_KERNEL_PTX("cudart_lite_transfer_large", "1024", wait) \
  TRANSFER_KERNEL_PTX("cudart_lite_transfer_bulk", "4080", wait)  \
  POST_KERNEL_PTX("cudart_lite_post", wait)
constexpr const char* kCode = ".version 7.0\n.target sm_52\n.address_size 64\n" TRANSFER_KERNELS_PTX("");
constexpr const char* kCodeThatWaits =
    ".version 7.8\n.target sm_90\n.address_size 64\n" TRANSFER_KERNELS_PTX("griddepcontrol.wait;\n");

struct BuiltIn {
  const char* name;
  CUfunction TransferKernels::*function;
};
constexpr BuiltIn kBuiltIns[] = {{"cudart_lite_transfer_small", &TransferKernels::small},
                                 {"cudart_lite_transfer_large", &TransferKernels::large},
                                 {"cudart_lite_transfer_bulk", &TransferKernels::bulk},
                                 {"cudart_lite_post", &TransferKernels::post}};

struct InContext {
  ContextRef context;
  TransferKernels kernels;
  uint32_t requests = 0;
};

struct BuiltIns {
  std::atomic<CUlibrary> plain{nullptr};
  std::atomic<CUlibrary> waiting{nullptr};
  std::mutex mutex;
  boost::container::flat_map<ContextId, InContext> contexts;

  InContext& entry_for(const ContextRef& context) {
    if (!contexts.contains(context.id)) {
      for (auto each = contexts.begin(); each != contexts.end();)
        each = each->second.context.is_alive() ? each + 1 : contexts.erase(each);
    }
    return contexts.try_emplace(context.id, InContext{context, {}}).first->second;
  }

  void release() {
    contexts = decltype(contexts)();
    for (CUlibrary loaded : {plain.exchange(nullptr), waiting.exchange(nullptr)}) {
      if (loaded != nullptr) clean_up("unloading the built-in kernels", [&] { return cu::LibraryUnload(loaded); });
    }
  }
};

using KernelHandles = std::array<CUkernel, std::size(kBuiltIns)>;

// Compiles them, which takes a tenth of a second until the driver has cached the result.
cudaError_t find_kernels(bool that_wait, KernelHandles& handles) {
  std::atomic<CUlibrary>& library = that_wait ? global<BuiltIns>().waiting : global<BuiltIns>().plain;
  if (library == nullptr) {
    CUlibrary loaded = nullptr;
    CUlibrary none = nullptr;
    TRY(cu::LibraryLoadData(&loaded, that_wait ? kCodeThatWaits : kCode, nullptr, nullptr, 0, nullptr, nullptr, 0));
    if (!library.compare_exchange_strong(none, loaded)) TRY(cu::LibraryUnload.unordered(loaded));
  }
  for (size_t i = 0; i < handles.size(); ++i) TRY(cu::LibraryGetKernel(&handles[i], library, kBuiltIns[i].name));
  return cudaSuccess;
}

// A driver before 12.5 cannot tell, and is taken to be idle.
bool becomes_idle(const ContextRef& context, std::chrono::microseconds patience) {
  if (!cu::CtxRecordEvent.available()) return true;
  CUevent event = nullptr;
  if (cu::EventCreate(&event, CU_EVENT_DISABLE_TIMING) != cudaSuccess) return false;
  cudaError_t state = cudaErrorUnknown;
  if (succeeds_outside_captures([&] { return cu::CtxRecordEvent(context.handle, event); })) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while ((state = cu::EventQuery.unordered(event)) == cudaErrorNotReady &&
           std::chrono::steady_clock::now() < deadline) {
      os::pause_briefly();
    }
  }
  clean_up("destroying an event", [&] { return cu::EventDestroy(event); });
  return state == cudaSuccess;
}

// `may_wait` is asked before each step that can: a driver that loads eagerly does so in the first.
template <class MayWait>
cudaError_t load(const ContextRef& context, MayWait may_wait) {
  const RelaxedCapture relaxed;
  KernelHandles handles{};
  int major = 0;
  TRY(current_device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, major));
  TransferKernels kernels{.wait_by_themselves = major >= 9};
  if (!may_wait()) return cudaSuccess;
  TRY(find_kernels(kernels.wait_by_themselves, handles));
  if (!may_wait()) return cudaSuccess;
  for (size_t i = 0; i < handles.size(); ++i) TRY(cu::KernelGetFunction(&(kernels.*kBuiltIns[i].function), handles[i]));
  BuiltIns& built_ins = global<BuiltIns>();
  const std::lock_guard lock(built_ins.mutex);
  built_ins.entry_for(context).kernels = kernels;
  return cudaSuccess;
}

bool is_time_to_try(const ContextRef& context) {
  BuiltIns& built_ins = global<BuiltIns>();
  const std::lock_guard lock(built_ins.mutex);
  return std::has_single_bit(++built_ins.entry_for(context).requests);
}

template <class Load>
void load_unless_loaded(const ContextRef& context, Load load_now) {
  // Without that function no launch is recorded, and the kernels would stand alone.
  if (transfer_kernels_in(context.id) || !cu::FuncGetParamInfo.available()) return;
  cudaError_t error = cudaSuccess;
  try {
    error = load_now();
  } catch (const std::bad_alloc&) {
    error = cudaErrorMemoryAllocation;
  }
  log_if_failed(error, "loading the kernels for frames' small copies");
}

}  // namespace

std::optional<TransferKernels> transfer_kernels_in(ContextId context) {
  BuiltIns& built_ins = global<BuiltIns>();
  const std::lock_guard lock(built_ins.mutex);
  const auto found = built_ins.contexts.find(context);
  if (found == built_ins.contexts.end() || found->second.kernels.large == nullptr) return std::nullopt;
  return found->second.kernels;
}

void load_transfer_kernels(const ContextRef& context) {
  load_unless_loaded(context, [&] { return load(context, [] { return true; }); });
}

void load_transfer_kernels_if_idle(const ContextRef& context, std::chrono::microseconds patience) {
  load_unless_loaded(context, [&] {
    return is_time_to_try(context) ? load(context, [&] { return becomes_idle(context, patience); }) : cudaSuccess;
  });
}

}  // namespace cudart_lite_impl
