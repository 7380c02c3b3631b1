// The structs and values that objects compiled against release 0.1 rely on.
#include <cudart_lite/texture_references.h>

#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)
#define GROWS_FROM(type, bytes) _Static_assert(sizeof(type) >= (bytes), #type)
#define FIELD(type, name, offset, bytes) \
  _Static_assert(offsetof(type, name) == (offset) && sizeof(((type*)0)->name) == (bytes), #type "." #name)
#define VALUE(name, value) _Static_assert((name) == (value), #name)

GROWS_FROM(cudartLiteSceneOptions, 64);
FIELD(cudartLiteSceneOptions, size, 0, 8);
FIELD(cudartLiteSceneOptions, name, 8, 8);
FIELD(cudartLiteSceneOptions, context, 16, 8);
FIELD(cudartLiteSceneOptions, device, 24, 4);
FIELD(cudartLiteSceneOptions, flags, 28, 4);
FIELD(cudartLiteSceneOptions, memoryBudget, 32, 8);
FIELD(cudartLiteSceneOptions, allocate, 40, 8);
FIELD(cudartLiteSceneOptions, deallocate, 48, 8);
FIELD(cudartLiteSceneOptions, userData, 56, 8);

GROWS_FROM(cudartLiteSceneInfo, 64);
FIELD(cudartLiteSceneInfo, size, 0, 8);
FIELD(cudartLiteSceneInfo, name, 8, 8);
FIELD(cudartLiteSceneInfo, context, 16, 8);
FIELD(cudartLiteSceneInfo, memoryInUse, 24, 8);
FIELD(cudartLiteSceneInfo, memoryPeak, 32, 8);
FIELD(cudartLiteSceneInfo, allocations, 40, 8);
FIELD(cudartLiteSceneInfo, loadedImages, 48, 8);
FIELD(cudartLiteSceneInfo, lateLoads, 56, 8);

SIZE(cudartLiteImageInfo, 24);
FIELD(cudartLiteImageInfo, image, 0, 8);
FIELD(cudartLiteImageInfo, name, 8, 8);
FIELD(cudartLiteImageInfo, loaded, 16, 4);

SIZE(cudartLiteSymbolInfo, 40);
FIELD(cudartLiteSymbolInfo, handle, 0, 8);
FIELD(cudartLiteSymbolInfo, kind, 8, 4);
FIELD(cudartLiteSymbolInfo, image, 16, 8);
FIELD(cudartLiteSymbolInfo, name, 24, 8);
FIELD(cudartLiteSymbolInfo, mangledName, 32, 8);

SIZE(cudartLiteLaunchShape, 32);
FIELD(cudartLiteLaunchShape, grid, 0, 12);
FIELD(cudartLiteLaunchShape, block, 12, 12);
FIELD(cudartLiteLaunchShape, sharedBytes, 24, 8);

SIZE(cudartLiteLaunchInfo, 80);
FIELD(cudartLiteLaunchInfo, kernel, 0, 8);
FIELD(cudartLiteLaunchInfo, kernelName, 8, 8);
FIELD(cudartLiteLaunchInfo, scene, 16, 8);
FIELD(cudartLiteLaunchInfo, sceneName, 24, 8);
FIELD(cudartLiteLaunchInfo, shape, 32, 32);
FIELD(cudartLiteLaunchInfo, stream, 64, 8);
FIELD(cudartLiteLaunchInfo, result, 72, 4);

GROWS_FROM(cudartLiteFrameCounters, 40);
FIELD(cudartLiteFrameCounters, size, 0, 8);
FIELD(cudartLiteFrameCounters, replayed, 8, 8);
FIELD(cudartLiteFrameCounters, patched, 16, 8);
FIELD(cudartLiteFrameCounters, rebuilt, 24, 8);
FIELD(cudartLiteFrameCounters, plain, 32, 8);

SIZE(struct textureReference, 124);
FIELD(struct textureReference, normalized, 0, 4);
FIELD(struct textureReference, filterMode, 4, 4);
FIELD(struct textureReference, addressMode, 8, 12);
FIELD(struct textureReference, channelDesc, 20, 20);
FIELD(struct textureReference, sRGB, 40, 4);
FIELD(struct textureReference, maxAnisotropy, 44, 4);
FIELD(struct textureReference, mipmapFilterMode, 48, 4);
FIELD(struct textureReference, mipmapLevelBias, 52, 4);
FIELD(struct textureReference, minMipmapLevelClamp, 56, 4);
FIELD(struct textureReference, maxMipmapLevelClamp, 60, 4);
FIELD(struct textureReference, disableTrilinearOptimization, 64, 4);

SIZE(struct surfaceReference, 20);
FIELD(struct surfaceReference, channelDesc, 0, 20);

VALUE(cudartLiteLogError, 1);
VALUE(cudartLiteLogWarning, 2);
VALUE(cudartLiteLogInfo, 3);
VALUE(cudartLiteSceneOnDevice, 1);
VALUE(cudartLiteSceneChecked, 2);
VALUE(cudartLiteLoadAllow, 0);
VALUE(cudartLiteLoadReport, 1);
VALUE(cudartLiteLoadRefuse, 2);
VALUE(cudartLiteSymbolKernel, 0);
VALUE(cudartLiteSymbolVariable, 1);
VALUE(cudartLiteSymbolTexture, 2);
VALUE(cudartLiteSymbolSurface, 3);
VALUE(cudartLiteShapeCover, 0);
VALUE(cudartLiteShapeResident, 1);
VALUE(cudartLiteShapePerMultiprocessor, 2);
VALUE(cudartLiteProfileTable, 0);
VALUE(cudartLiteProfileTrace, 1);
