#include "frames/stream_of_call.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace cudart_lite_impl {
namespace {

struct StreamCall {
  template <class... Parameters>
  consteval StreamCall(std::string_view symbol, CUresult (*)(Parameters...)) {
    static_assert((std::is_same_v<Parameters, CUstream> + ...) == 1);
    std::ranges::copy(symbol.substr(2), name);
    size_t end = 0;
    const auto place = [&](size_t size, size_t alignment, bool is_stream) {
      const size_t start = (end + alignment - 1) / alignment * alignment;
      if (is_stream) stream_offset = start;
      end = start + size;
    };
    (place(sizeof(Parameters), alignof(Parameters), std::is_same_v<Parameters, CUstream>), ...);
  }

  char name[31]{};  // with its version; without "cu", or it would pass for a name that the host looks up
  uint8_t stream_offset = 0;
};

// cuda.h turns a name into the symbol of its current version.
#define SYMBOL_TEXT(symbol) #symbol
#define CALL(function) StreamCall(SYMBOL_TEXT(function), decltype (&(function))())
constexpr StreamCall kStreamCalls[] = {
    CALL(cuLaunchKernel),
    CALL(cuLaunchCooperativeKernel),
    CALL(cuLaunchHostFunc),
    CALL(cuGraphLaunch),
    CALL(cuMemcpyAsync),
    CALL(cuMemcpyPeerAsync),
    CALL(cuMemcpyHtoDAsync),
    CALL(cuMemcpyDtoHAsync),
    CALL(cuMemcpyDtoDAsync),
    CALL(cuMemcpyHtoAAsync),
    CALL(cuMemcpyAtoHAsync),
    CALL(cuMemcpy2DAsync),
    CALL(cuMemcpy3DAsync),
    CALL(cuMemcpy3DPeerAsync),
#if CUDA_VERSION >= 12080
    CALL(cuMemcpyBatchAsync),
    CALL(cuMemcpy3DBatchAsync),
#endif
    CALL(cuMemsetD8Async),
    CALL(cuMemsetD16Async),
    CALL(cuMemsetD32Async),
    CALL(cuMemsetD2D8Async),
    CALL(cuMemsetD2D16Async),
    CALL(cuMemsetD2D32Async),
    CALL(cuMemFreeAsync),
    CALL(cuMemPrefetchAsync),
    CALL(cuEventRecord),
    CALL(cuEventRecordWithFlags),
    CALL(cuStreamWaitEvent),
    CALL(cuStreamSynchronize),
    CALL(cuStreamQuery),
    CALL(cuStreamAddCallback),
    CALL(cuStreamBeginCapture),
    CALL(cuStreamDestroy),
    CALL(cuStreamWaitValue32),
    CALL(cuStreamWaitValue64),
    CALL(cuStreamWriteValue32),
    CALL(cuStreamWriteValue64),
    CALL(cuStreamBatchMemOp),
    CALL(cuSignalExternalSemaphoresAsync),
    CALL(cuWaitExternalSemaphoresAsync),
    CALL(cuGraphicsUnmapResources),
};
#undef CALL
#undef SYMBOL_TEXT

template <class Parameter>
Parameter parameter_at(const void* parameters, size_t offset) {
  Parameter parameter{};
  memcpy(&parameter, static_cast<const std::byte*>(parameters) + offset, sizeof parameter);
  return parameter;
}

// As it was given, so it may be 0.
std::optional<CUstream> stream_of(std::string_view name, const void* parameters) {
  const bool is_transfer = name.starts_with("Memcpy") || name.starts_with("Memset");
  if (is_transfer && name.find("Async") == std::string_view::npos) return nullptr;
  if (name == "LaunchKernelEx") {
    const auto* const config = parameter_at<const CUlaunchConfig*>(parameters, 0);
    return config != nullptr ? std::optional(config->hStream) : std::nullopt;
  }
  const auto known = std::ranges::find_if(kStreamCalls, [&](const StreamCall& call) { return name == call.name; });
  if (known == std::end(kStreamCalls)) return std::nullopt;
  return parameter_at<CUstream>(parameters, known->stream_offset);
}

}  // namespace

std::optional<CallReach> reach_of(const SeenCall& call) {
  std::string_view name = call.symbol != nullptr ? call.symbol : "";
  if (!name.starts_with("cu")) return std::nullopt;
  name.remove_prefix(2);
  if (name.starts_with("CtxSynchronize")) return CallReach{nullptr, true};
  const bool is_per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (is_per_thread) name.remove_suffix(strlen("_ptsz"));
  const std::optional<CUstream> stream = call.parameters != nullptr ? stream_of(name, call.parameters) : std::nullopt;
  if (!stream) return std::nullopt;
  if (*stream != nullptr) return CallReach{*stream};
  return CallReach{is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY};
}

}  // namespace cudart_lite_impl
