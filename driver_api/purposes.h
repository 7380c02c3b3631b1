// What the calls that frames record, or must know of, are for: purpose_of(Name(), stream 0, arguments...).
// An overload serves the versions that have exactly its parameters. Null streams have been spelled out.
// Work that frames can take only with some arguments is an optional.
#pragma once

#include <climits>
#include <tuple>

#include "cudart_lite/driver_bridge.h"

namespace cudart_lite_impl::names {

#define DRIVER_NAME(name) \
  struct name {};
#include "driver_names.inc"
#undef DRIVER_NAME

template <class Name, class... Arguments>
std::monostate purpose_of(Name, CUstream, Arguments...) {
  return {};
}

// ---- Launches ----

// Here, Launch is the name of cuLaunch.
using KernelLaunch = cudart_lite_impl::Launch;

inline KernelLaunch purpose_of(LaunchKernel, CUstream, CUfunction function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                               unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {
  return {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, arguments, extra};
}

template <class... Arguments>
KernelLaunch purpose_of(LaunchCooperativeKernel, CUstream zero, Arguments... arguments) {
  KernelLaunch launch = purpose_of(LaunchKernel(), zero, arguments..., static_cast<void**>(nullptr));
  launch.cooperative = true;
  return launch;
}

inline std::optional<KernelLaunch> purpose_of(LaunchKernelEx, CUstream zero, const CUlaunchConfig* config,
                                              CUfunction function, void** arguments, void** extra) {
  if (config == nullptr || (config->attrs == nullptr && config->numAttrs != 0)) return {};
  return KernelLaunch{function,
                      {config->gridDimX, config->gridDimY, config->gridDimZ},
                      {config->blockDimX, config->blockDimY, config->blockDimZ},
                      config->sharedMemBytes,
                      config->hStream != nullptr ? config->hStream : zero,
                      arguments,
                      extra,
                      {config->attrs, config->numAttrs}};
}

// ---- Copies and fills ----

using MaybeMemoryWork = std::optional<MemoryWork>;

// A call that takes no stream blocks on stream 0.
inline MemoryWork on_stream(MemoryWork work, CUstream zero, CUstream stream = nullptr) {
  work.stream = stream != nullptr ? stream : zero;
  work.call = stream != nullptr ? MemoryWork::Call::kAsync : MemoryWork::Call::kBlocking;
  return work;
}

inline void* address_of(CUdeviceptr address) { return to_pointer(address); }
inline void* address_of(const void* address) { return const_cast<void*>(address); }

#define COPY_PURPOSES(Name, To, From, direction)                                                                \
  inline MemoryWork purpose_of(Name##Async, CUstream zero, To to, From from, size_t bytes, CUstream stream) {   \
    return on_stream({address_of(to), address_of(from), {}, bytes, 1, 0, 0, direction, nullptr}, zero, stream); \
  }                                                                                                             \
  inline MemoryWork purpose_of(Name, CUstream zero, To to, From from, size_t bytes) {                           \
    return purpose_of(Name##Async(), zero, to, from, bytes, CUstream());                                        \
  }
COPY_PURPOSES(Memcpy, CUdeviceptr, CUdeviceptr, cudaMemcpyDefault)
COPY_PURPOSES(MemcpyHtoD, CUdeviceptr, const void*, cudaMemcpyHostToDevice)
COPY_PURPOSES(MemcpyDtoH, void*, CUdeviceptr, cudaMemcpyDeviceToHost)
COPY_PURPOSES(MemcpyDtoD, CUdeviceptr, CUdeviceptr, cudaMemcpyDeviceToDevice)
#undef COPY_PURPOSES

inline std::optional<cudaMemcpyKind> direction_of(const CUDA_MEMCPY2D& copy) {
  const auto goes = [&](CUmemorytype from, CUmemorytype to) {
    return copy.srcMemoryType == from && copy.dstMemoryType == to;
  };
  if (goes(CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED)) return cudaMemcpyDefault;
  if (goes(CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE)) return cudaMemcpyHostToDevice;
  if (goes(CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST)) return cudaMemcpyDeviceToHost;
  if (goes(CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE)) return cudaMemcpyDeviceToDevice;
  return std::nullopt;
}

// The first byte of one side of a 2D copy, or null unless its rows clearly lie within their pitch.
inline void* first_byte_of(CUmemorytype type, const void* host, CUdeviceptr device, size_t x, size_t y, size_t width,
                           size_t pitch) {
  const CUdeviceptr base = type == CU_MEMORYTYPE_HOST ? to_device_pointer(host) : device;
  const bool fits = base != 0 && pitch <= INT_MAX && y <= INT_MAX && x <= pitch && width <= pitch - x;
  return fits ? to_pointer(base + y * pitch + x) : nullptr;
}

inline MaybeMemoryWork purpose_of(Memcpy2DAsync, CUstream zero, const CUDA_MEMCPY2D* copy, CUstream stream) {
  const std::optional<cudaMemcpyKind> kind = copy != nullptr ? direction_of(*copy) : std::nullopt;
  if (!kind) return {};
  const size_t width = copy->WidthInBytes;
  void* const to = first_byte_of(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstXInBytes, copy->dstY,
                                 width, copy->dstPitch);
  void* const from = first_byte_of(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcXInBytes, copy->srcY,
                                   width, copy->srcPitch);
  if (to == nullptr || from == nullptr) return {};
  return on_stream({to, from, {}, width, copy->Height, copy->dstPitch, copy->srcPitch, *kind, nullptr}, zero, stream);
}

inline MaybeMemoryWork purpose_of(Memcpy2DUnaligned, CUstream zero, const CUDA_MEMCPY2D* copy) {
  return purpose_of(Memcpy2DAsync(), zero, copy, CUstream());
}

template <class Value>
MaybeMemoryWork fill_rows(CUstream zero, CUdeviceptr to, size_t pitch, Value value, size_t count, size_t rows,
                          CUstream stream) {
  size_t width = 0;
  if (!multiply(count, sizeof value, width)) return {};
  const MemoryWork::Fill fill{value, sizeof value};
  return on_stream({to_pointer(to), nullptr, fill, width, rows, pitch, 0, cudaMemcpyDefault, nullptr}, zero, stream);
}

#define FILL_PURPOSES(bits, Value)                                                                                    \
  inline MaybeMemoryWork purpose_of(MemsetD##bits, CUstream zero, CUdeviceptr to, Value value, size_t count) {        \
    return fill_rows(zero, to, 0, value, count, 1, nullptr);                                                          \
  }                                                                                                                   \
  inline MaybeMemoryWork purpose_of(MemsetD##bits##Async, CUstream zero, CUdeviceptr to, Value value, size_t count,   \
                                    CUstream stream) {                                                                \
    return fill_rows(zero, to, 0, value, count, 1, stream);                                                           \
  }                                                                                                                   \
  inline MaybeMemoryWork purpose_of(MemsetD2D##bits, CUstream zero, CUdeviceptr to, size_t pitch, Value value,        \
                                    size_t count, size_t rows) {                                                      \
    return fill_rows(zero, to, pitch, value, count, rows, nullptr);                                                   \
  }                                                                                                                   \
  inline MaybeMemoryWork purpose_of(MemsetD2D##bits##Async, CUstream zero, CUdeviceptr to, size_t pitch, Value value, \
                                    size_t count, size_t rows, CUstream stream) {                                     \
    return fill_rows(zero, to, pitch, value, count, rows, stream);                                                    \
  }
FILL_PURPOSES(8, unsigned char)
FILL_PURPOSES(16, unsigned short)
FILL_PURPOSES(32, unsigned)
#undef FILL_PURPOSES

// ---- Events, streams, contexts and stream-ordered memory ----

inline EventWork purpose_of(EventRecord, CUstream, CUevent event, CUstream stream) {
  return {EventWork::Kind::kRecord, event, stream};
}
inline std::optional<EventWork> purpose_of(EventRecordWithFlags, CUstream, CUevent event, CUstream stream,
                                           unsigned flags) {
  if (flags != 0) return {};
  return EventWork{EventWork::Kind::kRecord, event, stream};
}
inline std::optional<EventWork> purpose_of(StreamWaitEvent, CUstream, CUstream stream, CUevent event, unsigned flags) {
  if (flags != 0) return {};
  return EventWork{EventWork::Kind::kWait, event, stream};
}
inline purpose::EventEnd purpose_of(EventDestroy, CUstream, CUevent event) { return {event}; }
inline purpose::ContextEnd purpose_of(CtxDestroy, CUstream, CUcontext context) { return {context}; }
inline purpose::ContextEnd purpose_of(CtxDetach, CUstream, CUcontext context) { return {context}; }
#if CUDA_VERSION >= 12040
inline purpose::ContextEnd purpose_of(GreenCtxDestroy, CUstream, CUgreenCtx green) {
  CUcontext context = nullptr;
  (void)cuCtxFromGreenCtx(&context, green);
  return {context};
}
#endif
inline purpose::MemoryEnd purpose_of(MemFree, CUstream, CUdeviceptr pointer) { return {to_pointer(pointer)}; }
inline purpose::MemoryEnd purpose_of(MemFreeHost, CUstream, void* pointer) { return {pointer}; }
inline purpose::MemoryEnd purpose_of(MemHostUnregister, CUstream, void* pointer) { return {pointer}; }
inline purpose::MemoryEnd purpose_of(ArrayDestroy, CUstream, CUarray array) { return {array}; }
inline purpose::MemoryEnd purpose_of(MipmappedArrayDestroy, CUstream, CUmipmappedArray mipmap) { return {mipmap}; }
inline purpose::Free purpose_of(MemFreeAsync, CUstream, CUdeviceptr pointer, CUstream) { return {pointer}; }
inline Purpose purpose_of(StreamAttachMemAsync, CUstream, CUstream, CUdeviceptr, size_t, unsigned flags) {
  return (flags & CU_MEM_ATTACH_SINGLE) != 0 ? purpose::NoMoreRounds() : Purpose();
}

// For all versions of a function, whatever its arguments are.
#define ALWAYS_FOR(Name, Result)                             \
  template <class... Arguments>                              \
  purpose::Result purpose_of(Name, CUstream, Arguments...) { \
    return {};                                               \
  }
ALWAYS_FOR(Init, Start)
ALWAYS_FOR(MemAllocAsync, Allocation)
ALWAYS_FOR(MemAllocFromPoolAsync, Allocation)
ALWAYS_FOR(StreamDestroy, StreamEnd)
ALWAYS_FOR(DevicePrimaryCtxRelease, OtherEnd)
ALWAYS_FOR(DevicePrimaryCtxReset, OtherEnd)
ALWAYS_FOR(MemPoolDestroy, OtherEnd)
ALWAYS_FOR(MemUnmap, OtherEnd)
ALWAYS_FOR(MemRelease, OtherEnd)
ALWAYS_FOR(MemAddressFree, OtherEnd)
ALWAYS_FOR(IpcCloseMemHandle, OtherEnd)
ALWAYS_FOR(TexObjectDestroy, OtherEnd)
ALWAYS_FOR(SurfObjectDestroy, OtherEnd)
ALWAYS_FOR(TexRefDestroy, OtherEnd)
ALWAYS_FOR(DestroyExternalMemory, OtherEnd)
ALWAYS_FOR(DestroyExternalSemaphore, OtherEnd)
ALWAYS_FOR(GraphicsUnregisterResource, OtherEnd)
ALWAYS_FOR(GLUnregisterBufferObject, OtherEnd)
ALWAYS_FOR(StreamBeginCapture, CaptureBegin)
ALWAYS_FOR(IpcGetEventHandle, NoMoreRounds)
ALWAYS_FOR(IpcOpenEventHandle, NoMoreRounds)
ALWAYS_FOR(SurfRefSetArray, ReferenceBinding)
ALWAYS_FOR(TexRefSetAddress, ReferenceBinding)
ALWAYS_FOR(TexRefSetAddress2D, ReferenceBinding)
ALWAYS_FOR(TexRefSetArray, ReferenceBinding)
ALWAYS_FOR(TexRefSetMipmappedArray, ReferenceBinding)
#undef ALWAYS_FOR

// ---- Graphs, which keep the scenes' code that they name ----

#if CUDA_VERSION >= 12030
template <class... Rest>
purpose::CaptureBegin purpose_of(StreamBeginCaptureToGraph, CUstream, CUstream, CUgraph graph, Rest...) {
  return {graph};
}
#endif
inline purpose::CaptureEnd purpose_of(StreamEndCapture, CUstream, CUstream, CUgraph* graph) { return {graph}; }

// The purpose takes the first argument.
#define OF_FIRST(Name, Result)                                       \
  template <class First, class... Rest>                              \
  purpose::Result purpose_of(Name, CUstream, First first, Rest...) { \
    return {first};                                                  \
  }
OF_FIRST(GraphClone, NewGraph)
OF_FIRST(GraphAddChildGraphNode, NewNode)
OF_FIRST(GraphAddKernelNode, NewNode)
OF_FIRST(GraphAddMemcpyNode, NewNode)
OF_FIRST(GraphAddMemsetNode, NewNode)
OF_FIRST(GraphKernelNodeSetParams, NodeChange)
OF_FIRST(GraphMemcpyNodeSetParams, NodeChange)
OF_FIRST(GraphMemsetNodeSetParams, NodeChange)
OF_FIRST(GraphDestroy, GraphEnd<CUgraph>)
OF_FIRST(GraphDestroyNode, GraphEnd<CUgraphNode>)
OF_FIRST(GraphExecDestroy, GraphEnd<CUgraphExec>)
#if CUDA_VERSION >= 12020
OF_FIRST(GraphNodeSetParams, NodeChange)
#endif
#undef OF_FIRST

#define FROM_GRAPH(Name, Result)                                                  \
  template <class Exec, class... Rest>                                            \
  purpose::Result purpose_of(Name, CUstream, Exec exec, CUgraph graph, Rest...) { \
    return {exec, graph};                                                         \
  }
FROM_GRAPH(GraphInstantiate, NewExecutable)
FROM_GRAPH(GraphInstantiateWithFlags, NewExecutable)
FROM_GRAPH(GraphExecUpdate, ExecutableUpdate)
#if CUDA_VERSION >= 12000
FROM_GRAPH(GraphInstantiateWithParams, NewExecutable)
#endif
#undef FROM_GRAPH

#define PATCHES(Name, ...)                                                                                          \
  template <class Params, class... Rest>                                                                            \
  purpose::ExecutablePatch purpose_of(Name, CUstream, CUgraphExec exec, CUgraphNode node, Params params, Rest...) { \
    return {exec, node, params != nullptr ? __VA_ARGS__ : NodePatch()};                                             \
  }
PATCHES(GraphExecKernelNodeSetParams, NodePatch{.function = function_of_node(*params)})
PATCHES(GraphExecMemcpyNodeSetParams, NodePatch{.copy = params})
PATCHES(GraphExecMemsetNodeSetParams, NodePatch{.filled = params->dst})
PATCHES(GraphExecChildGraphNodeSetParams, NodePatch{.child = params})
#if CUDA_VERSION >= 12020
PATCHES(GraphExecNodeSetParams, patch_of(*params))

// Each version has the parameters last.
template <class... Rest>
purpose::NewNode purpose_of(GraphAddNode, CUstream, CUgraphNode* node, Rest... rest) {
  return {node, std::get<sizeof...(rest) - 1>(std::tuple(rest...))};
}
#endif
#undef PATCHES

// ---- Code ----

// The first argument takes the new handle, and the second, if it is not loaded, is where it comes from.
#define LOADS(Name, kind)                                                \
  template <class Handle, class... Rest>                                 \
  purpose::NewCode purpose_of(Name, CUstream, Handle* handle, Rest...) { \
    return {CodeKind::kind, nullptr, handle};                            \
  }
#define TAKES(Name, kind)                                                               \
  template <class Handle, class Parent, class... Rest>                                  \
  purpose::NewCode purpose_of(Name, CUstream, Handle* handle, Parent parent, Rest...) { \
    return {CodeKind::kind, parent, handle};                                            \
  }
LOADS(ModuleLoad, kModule)
LOADS(ModuleLoadData, kModule)
LOADS(ModuleLoadDataEx, kModule)
LOADS(ModuleLoadFatBinary, kModule)
TAKES(ModuleGetFunction, kFunction)
#if CUDA_VERSION >= 12000
LOADS(LibraryLoadData, kLibrary)
LOADS(LibraryLoadFromFile, kLibrary)
TAKES(LibraryGetModule, kModule)
TAKES(LibraryGetKernel, kKernel)
TAKES(KernelGetFunction, kFunction)
#endif
#undef LOADS
#undef TAKES

inline purpose::CodeEnd purpose_of(ModuleUnload, CUstream, CUmodule module) { return {module}; }
inline purpose::FunctionAttribute purpose_of(FuncSetAttribute, CUstream, CUfunction function,
                                             CUfunction_attribute attribute, int value) {
  return {function, attribute, value};
}
inline purpose::CacheConfig purpose_of(FuncSetCacheConfig, CUstream, CUfunction function, CUfunc_cache config) {
  return {function, config};
}

#if CUDA_VERSION >= 12000
inline purpose::CodeEnd purpose_of(LibraryUnload, CUstream, CUlibrary library) { return {library}; }
inline purpose::KernelAttribute purpose_of(KernelSetAttribute, CUstream, CUfunction_attribute attribute, int value,
                                           CUkernel kernel, CUdevice device) {
  return {kernel, attribute, value, device};
}
#endif

// These two leave the end of a longer array as it was.
#if CUDA_VERSION >= 12040
inline purpose::NewCode purpose_of(ModuleEnumerateFunctions, CUstream, CUfunction* functions, unsigned room,
                                   CUmodule module) {
  unsigned count = 0;
  (void)cuModuleGetFunctionCount(&count, module);
  return {CodeKind::kFunction, module, functions, std::min(room, count)};
}
inline purpose::NewCode purpose_of(LibraryEnumerateKernels, CUstream, CUkernel* kernels, unsigned room,
                                   CUlibrary library) {
  unsigned count = 0;
  (void)cuLibraryGetKernelCount(&count, library);
  return {CodeKind::kKernel, library, kernels, std::min(room, count)};
}
#endif

template <class... Rest>
purpose::EntryPoint purpose_of(GetProcAddress, CUstream, const char* name, void** address, int version, Rest...) {
  return {name, version, address};
}

}  // namespace cudart_lite_impl::names
