// How each function of the driver API is ordered against frames, as Orderings::MemAlloc. driver/functions.def explains
// the classes. Each struct hides what it names of the one before.
#pragma once

#include "driver/ordering.h"

namespace cudart_lite_impl {

#define ORDERING(name, ordering) static constexpr Ordering name = Ordering::ordering;

// Safe for any function, such as one that a new toolkit adds.
struct DefaultOrderings {
#define DRIVER_NAME(name) ORDERING(name, kSetting)
#include "driver_names.inc"
#undef DRIVER_NAME
};

struct RuntimeOrderings : DefaultOrderings {
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) ORDERING(member, ordering)
#include "driver/functions.def"
};

struct Orderings : RuntimeOrderings {
  // The host can do more with these than the runtime does: release the last reference, and observe every stream.
  ORDERING(DevicePrimaryCtxRelease, kOrdered)
  ORDERING(CtxRecordEvent, kOrdered)
  // Its description names its stream.
  ORDERING(LaunchKernelEx, kQueued)

  // The rest are those that the runtime does not call, or only with some toolkits.
  ORDERING(ModuleLoad, kLoading)
  ORDERING(ModuleLoadData, kLoading)
  ORDERING(ModuleLoadFatBinary, kLoading)
  ORDERING(LibraryLoadFromFile, kLoading)
  ORDERING(LibraryGetGlobal, kLoading)
  ORDERING(LibraryGetUnifiedFunction, kLoading)
  ORDERING(FuncLoad, kLoading)

  ORDERING(StreamWaitValue32, kQueued)
  ORDERING(StreamWaitValue64, kQueued)
  ORDERING(StreamWriteValue32, kQueued)
  ORDERING(StreamWriteValue64, kQueued)
  ORDERING(StreamBatchMemOp, kQueued)
  ORDERING(LaunchGridAsync, kQueued)

  ORDERING(CtxWaitEvent, kOrdered)
  ORDERING(GreenCtxRecordEvent, kOrdered)
  ORDERING(GreenCtxWaitEvent, kOrdered)
  ORDERING(Launch, kOrdered)
  ORDERING(LaunchGrid, kOrdered)
  ORDERING(MemBatchDecompressAsync, kOrdered)
  ORDERING(MemRelease, kOrdered)
  ORDERING(MemAddressFree, kOrdered)
  ORDERING(Memcpy2D, kOrdered)
  ORDERING(MemcpyAtoA, kOrdered)
  ORDERING(MemcpyAtoD, kOrdered)
  ORDERING(MemcpyAtoH, kOrdered)
  ORDERING(MemcpyAtoHAsync, kOrdered)
  ORDERING(MemcpyDtoA, kOrdered)
  ORDERING(MemcpyHtoA, kOrdered)
  ORDERING(MemcpyHtoAAsync, kOrdered)
  ORDERING(MemsetD16, kOrdered)
  ORDERING(MemsetD32, kOrdered)
  ORDERING(MemsetD2D16, kOrdered)
  ORDERING(MemsetD2D32, kOrdered)

  ORDERING(ArrayCreate, kPassive)
  ORDERING(ArrayGetDescriptor, kPassive)
  ORDERING(CtxFromGreenCtx, kPassive)
  ORDERING(CtxGetApiVersion, kPassive)
  ORDERING(CtxGetDevResource, kPassive)
  ORDERING(CtxGetExecAffinity, kPassive)
  ORDERING(DeviceComputeCapability, kPassive)
  ORDERING(DeviceGetDevResource, kPassive)
  ORDERING(DeviceGetExecAffinitySupport, kPassive)
  ORDERING(DeviceGetLuid, kPassive)
  ORDERING(DeviceGetProperties, kPassive)
  ORDERING(DriverGetVersion, kPassive)
  ORDERING(FuncIsLoaded, kPassive)
  ORDERING(GetErrorName, kPassive)
  ORDERING(GetErrorString, kPassive)
  ORDERING(GraphAddBatchMemOpNode, kPassive)
  ORDERING(GraphBatchMemOpNodeGetParams, kPassive)
  ORDERING(GraphBatchMemOpNodeSetParams, kPassive)
  ORDERING(GraphExecBatchMemOpNodeSetParams, kPassive)
  ORDERING(GreenCtxGetDevResource, kPassive)
  ORDERING(GreenCtxGetId, kPassive)
  ORDERING(GreenCtxStreamCreate, kPassive)
  ORDERING(KernelGetLibrary, kPassive)
  ORDERING(KernelGetName, kPassive)
  ORDERING(KernelGetParamInfo, kPassive)
  ORDERING(LibraryEnumerateKernels, kPassive)
  ORDERING(LibraryGetKernelCount, kPassive)
  ORDERING(LinkAddData, kPassive)
  ORDERING(LinkAddFile, kPassive)
  ORDERING(LinkComplete, kPassive)
  ORDERING(LinkCreate, kPassive)
  ORDERING(LinkDestroy, kPassive)
  ORDERING(MemAddressReserve, kPassive)
  ORDERING(MemAllocHost, kPassive)
  ORDERING(MemCreate, kPassive)
  ORDERING(MemGetAccess, kPassive)
  ORDERING(MemGetAllocationGranularity, kPassive)
  ORDERING(MemGetAllocationPropertiesFromHandle, kPassive)
  ORDERING(ModuleGetLoadingMode, kPassive)
  ORDERING(OccupancyMaxActiveBlocksPerMultiprocessor, kPassive)
  ORDERING(OccupancyMaxPotentialBlockSizeWithFlags, kPassive)
  ORDERING(StreamGetGreenCtx, kPassive)
  ORDERING(TensorMapEncodeIm2col, kPassive)
  ORDERING(TensorMapEncodeIm2colWide, kPassive)
  ORDERING(TensorMapEncodeTiled, kPassive)
  ORDERING(TensorMapReplaceAddress, kPassive)
};

#undef ORDERING

}  // namespace cudart_lite_impl
