/* cudart_lite's additions to the CUDA runtime API: scenes, frames, dispatch by name, and diagnostics.
 *
 * Any thread may make any call. A call that fails sets the thread's last error, as cuda* calls do.
 * A struct that begins with `size` may grow: zero it, set `size` to its sizeof, and fill in what you need. */
#ifndef CUDART_LITE_CUDART_LITE_H_
#define CUDART_LITE_CUDART_LITE_H_

#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdint.h>

/* 10000 * major + 100 * minor + patch. Release 0.1 does not define it. */
#define CUDART_LITE_VERSION 200

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors, the log and devices ---- */

/* Why this thread's last failed call failed, or "". Valid until the thread's next failure. */
const char* cudartLiteGetErrorDetail(void);

typedef enum cudartLiteLogLevel {
  cudartLiteLogError = 1,   /* a call failed */
  cudartLiteLogWarning = 2, /* a leak, a late load, a failed clean-up, or work that frames cannot see */
  cudartLiteLogInfo = 3     /* what was found, loaded and unloaded */
} cudartLiteLogLevel;

/* Runs on the thread that caused the message, or on that of automatic frames, one call at a time, and must not call
 * CUDA. It can deadlock with a plug-in that is loading or unloading if it calls dlopen, dlsym or dladdr. */
typedef void (*cudartLiteLogCallback)(cudartLiteLogLevel level, const char* message, void* userData);

/* Sends messages of every level to `callback`. NULL stops that; the old callback is not running on return. */
cudaError_t cudartLiteSetLogCallback(cudartLiteLogCallback callback, void* userData);

/* Chooses and orders this library's devices, such as "2,0" or "GPU-5fa1". Overrides CUDART_LITE_DEVICES.
 * Fails once a call has found the devices. A bad list fails the calls that need one, and can be replaced. */
cudaError_t cudartLiteSetVisibleDevices(const char* list);

/* ---- Scenes: private instances of the program's kernels and variables ---- */

typedef struct cudartLiteScene_st* cudartLiteScene_t;

enum cudartLiteSceneFlags {
  cudartLiteSceneOnDevice = 1, /* use the primary context of options.device */
  cudartLiteSceneChecked = 2,  /* wait after each launch, and name the kernel that failed */
  /* Inside the scene, stream 0 is a stream of the scene's, and cudaDeviceSynchronize waits only for the scene's work.
   */
  cudartLiteSceneOwnStream = 4
};

typedef struct cudartLiteSceneOptions {
  size_t size;
  const char* name;         /* copied; NULL gives "scene N" */
  struct CUctx_st* context; /* a CUcontext; NULL: the current one, or else the current device's primary */
  int device;
  unsigned flags;      /* cudartLiteSceneFlags */
  size_t memoryBudget; /* bytes of device memory; 0 for no limit */
  /* Both or neither. They serve the scene's cudaMalloc calls, and must stay callable until those are freed. */
  cudaError_t (*allocate)(void** pointer, size_t bytes, void* userData);
  cudaError_t (*deallocate)(void* pointer, size_t bytes, void* userData);
  void* userData;
} cudartLiteSceneOptions;

typedef struct cudartLiteSceneInfo {
  size_t size;
  const char* name; /* valid while the scene lives */
  struct CUctx_st* context;
  size_t memoryInUse; /* bytes allocated inside the scene and not yet freed */
  size_t memoryPeak;
  size_t allocations;
  size_t loadedImages;
  size_t lateLoads; /* loads that the load policy reported or refused */
  /* The scene's own stream 0, or NULL. The scene destroys it, and has a new one after a reset of its context. */
  cudaStream_t stream;
} cudartLiteSceneInfo;

/* Loads nothing, unless CUDA_MODULE_LOADING is EAGER. `options` may be NULL. */
cudaError_t cudartLiteSceneCreate(cudartLiteScene_t* scene, const cudartLiteSceneOptions* options);
/* Waits for the context's work, unloads the scene and logs its leaks. Fails while a thread is inside.
 * While a stream capture is open it does not wait. Graphs keep the code that they run. */
cudaError_t cudartLiteSceneDestroy(cudartLiteScene_t scene);
/* Enters the scene on this thread, and makes its context current. */
cudaError_t cudartLiteScenePush(cudartLiteScene_t scene);
/* Returns to the scene and context from before the matching push. It leaves the scene even if it fails. */
cudaError_t cudartLiteScenePop(void);
/* Gives NULL outside every scene. */
cudaError_t cudartLiteSceneGetCurrent(cudartLiteScene_t* scene);
cudaError_t cudartLiteSceneGetInfo(cudartLiteScene_t scene, cudartLiteSceneInfo* info);

/* Loads every image and kernel now. If some cannot be loaded, loads the rest and returns the first error. */
cudaError_t cudartLiteScenePrepare(cudartLiteScene_t scene);
cudaError_t cudartLiteScenePrepareKernels(cudartLiteScene_t scene, const void* const* kernels, size_t count);

/* What to do when a launch or symbol call needs something that is not loaded yet. */
typedef enum cudartLiteLoadPolicy {
  cudartLiteLoadAllow = 0,
  cudartLiteLoadReport = 1, /* load it, count it and log a warning */
  cudartLiteLoadRefuse = 2  /* count it and fail with cudaErrorNotPermitted */
} cudartLiteLoadPolicy;

cudaError_t cudartLiteSceneSetLoadPolicy(cudartLiteScene_t scene, cudartLiteLoadPolicy policy);

/* ---- A scene's memory, and snapshots of its state ---- */

typedef enum cudartLiteAllocationKind {
  cudartLiteAllocationDevice = 0, /* pitched memory too, and what the scene's allocator gave */
  cudartLiteAllocationManaged = 1,
  cudartLiteAllocationStreamOrdered = 2,
  cudartLiteAllocationArray = 3,
  cudartLiteAllocationMipmappedArray = 4
} cudartLiteAllocationKind;

typedef struct cudartLiteAllocationInfo {
  const void* handle; /* the pointer, cudaArray_t or cudaMipmappedArray_t */
  cudartLiteAllocationKind kind;
  int saved; /* whether snapshots hold it */
  size_t bytes;
} cudartLiteAllocationInfo;

/* What it is given is valid until it returns. It may call the library. */
typedef void (*cudartLiteAllocationVisitor)(const cudartLiteAllocationInfo* allocation, void* userData);

/* Visits what has been allocated inside the scene and not freed, the oldest first. */
cudaError_t cudartLiteSceneListAllocations(cudartLiteScene_t scene, cudartLiteAllocationVisitor visit, void* userData);
/* With 0, later saves leave that allocation out. */
cudaError_t cudartLiteSceneSetAllocationSaved(cudartLiteScene_t scene, const void* handle, int saved);

typedef struct cudartLiteSnapshot_st* cudartLiteSnapshot_t;

/* Copies the scene's variables and allocations to device memory. A null *snapshot gets a new one; any other is
 * overwritten. This and the next act in stream order without waiting, inside or outside the scene. */
cudaError_t cudartLiteSceneSave(cudartLiteScene_t scene, cudartLiteSnapshot_t* snapshot, cudaStream_t stream);
/* Copies them back to the same addresses. It fails, and changes nothing, if the snapshot is another scene's, or saved
 * memory has since been freed or code reloaded. */
cudaError_t cudartLiteSceneRestore(cudartLiteScene_t scene, cudartLiteSnapshot_t snapshot, cudaStream_t stream);
/* The device memory that it holds. */
cudaError_t cudartLiteSnapshotGetSize(cudartLiteSnapshot_t snapshot, size_t* bytes);
/* Waits for its copies, as cudaFree would. It may come before or after its scene's destruction. */
cudaError_t cudartLiteSnapshotDestroy(cudartLiteSnapshot_t snapshot);

/* ---- Images and symbols ----
 * A symbol's handle is a `const void*` that the cuda* calls accept inside the scene.
 * For code linked into the program it is the host address. */

typedef uint64_t cudartLiteImage_t;

typedef enum cudartLiteSymbolKind {
  cudartLiteSymbolKernel = 0,
  cudartLiteSymbolVariable = 1, /* __device__, __constant__ or __managed__ */
  cudartLiteSymbolTexture = 2,
  cudartLiteSymbolSurface = 3
} cudartLiteSymbolKind;

typedef struct cudartLiteImageInfo {
  cudartLiteImage_t image;
  const char* name; /* the file that holds it, or the name that it was added under */
  int loaded;
} cudartLiteImageInfo;

typedef struct cudartLiteSymbolInfo {
  const void* handle;
  cudartLiteSymbolKind kind;
  cudartLiteImage_t image;
  const char* name; /* as in C++, such as "cloth::integrate(float*, int)" */
  const char* mangledName;
} cudartLiteSymbolInfo;

/* What a visitor is given is valid until it returns. Visitors may call the library. */
typedef void (*cudartLiteImageVisitor)(const cudartLiteImageInfo* image, void* userData);
typedef void (*cudartLiteSymbolVisitor)(const cudartLiteSymbolInfo* symbol, void* userData);

cudaError_t cudartLiteSceneListImages(cudartLiteScene_t scene, cudartLiteImageVisitor visit, void* userData);
cudaError_t cudartLiteSceneListSymbols(cudartLiteScene_t scene, cudartLiteSymbolVisitor visit, void* userData);
/* Visits the one symbol that has this handle or host address. */
cudaError_t cudartLiteSceneDescribeSymbol(cudartLiteScene_t scene, const void* handle, cudartLiteSymbolVisitor visit,
                                          void* userData);
/* `name` is mangled, or C++ with as much of the namespaces, template arguments and parameters as makes it unique. */
cudaError_t cudartLiteSceneFindSymbol(cudartLiteScene_t scene, cudartLiteSymbolKind kind, const char* name,
                                      const void** handle);

struct CUmod_st;
/* Loads an image and gives its CUmodule, for the driver API. The scene owns it: it is valid until the image is reloaded
 * or removed, or the scene or its context goes. */
cudaError_t cudartLiteSceneGetModule(cudartLiteScene_t scene, cudartLiteImage_t image, struct CUmod_st** module);

/* Copies a fatbin, cubin or PTX text into the scene and loads it. */
cudaError_t cudartLiteSceneAddImage(cudartLiteScene_t scene, const char* name, const void* data, size_t bytes,
                                    cudartLiteImage_t* image);
/* Only for added images. Their handles become errors, and graphs keep the code that they run. */
cudaError_t cudartLiteSceneRemoveImage(cudartLiteScene_t scene, cudartLiteImage_t image);
/* Swaps the code of a linked or added image. Handles and attributes are kept, and graphs go on running the old code.
 * A variable that the program has changed keeps its value, if it keeps its size; any other takes its new initialiser.
 * Device addresses taken before do not stay valid. It is refused while a stream capture is open. On failure the old
 * code goes on running. */
cudaError_t cudartLiteSceneReloadImage(cudartLiteScene_t scene, cudartLiteImage_t image, const void* data,
                                       size_t bytes);

/* ---- Launching in the current scene ---- */

typedef struct cudartLiteLaunchShape {
  unsigned grid[3];
  unsigned block[3];
  size_t sharedBytes;
} cudartLiteLaunchShape;

typedef enum cudartLiteShapeRule {
  cudartLiteShapeCover = 0,            /* a thread for each item */
  cudartLiteShapeResident = 1,         /* the same, capped at the blocks that can run at once */
  cudartLiteShapePerMultiprocessor = 2 /* one block for each multiprocessor; ignores `items` */
} cudartLiteShapeRule;

/* A one-dimensional shape with the block size that gives the best occupancy. It has at least one block. */
cudaError_t cudartLiteGetLaunchShape(const void* kernel, cudartLiteShapeRule rule, size_t items, size_t sharedBytes,
                                     cudartLiteLaunchShape* shape);
/* cudaLaunchKernel, after checking the arguments' number and sizes against the kernel's. Needs a 12.4 driver.
 * In this header stream 0 is the legacy stream, or the scene's own; cudaStreamPerThread names the thread's. */
cudaError_t cudartLiteLaunchKernel(const void* kernel, const cudartLiteLaunchShape* shape, void** arguments,
                                   const size_t* argumentSizes, size_t argumentCount, cudaStream_t stream);

/* Fails, naming the variable, unless it has exactly `bytes` bytes. */
cudaError_t cudartLiteCheckVariable(const void* variable, size_t bytes);

/* ---- Watching launches ---- */

typedef struct cudartLiteLaunchInfo {
  const void* kernel;
  const char* kernelName;
  cudartLiteScene_t scene; /* NULL for the default scene */
  const char* sceneName;
  cudartLiteLaunchShape shape;
  cudaStream_t stream;
  cudaError_t result; /* cudaSuccess before the launch */
} cudartLiteLaunchInfo;

/* Runs on the launching thread, and may call CUDA. Its own launches are not reported to it. */
typedef void (*cudartLiteLaunchCallback)(const cudartLiteLaunchInfo* launch, void* userData);

/* Either may be NULL. A launch under way on another thread may still call the old pair. */
cudaError_t cudartLiteSetLaunchCallbacks(cudartLiteLaunchCallback before, cudartLiteLaunchCallback after,
                                         void* userData);

typedef enum cudartLiteProfileFormat {
  cudartLiteProfileTable = 0, /* GPU time for each scene and kernel, as text */
  cudartLiteProfileTrace = 1  /* every launch and frame, as JSON that Perfetto opens */
} cudartLiteProfileFormat;

/* Discards the last profile, and times every launch from now on. Frames run as they would without it, so a kernel in
 * one of their graphs is given an even share of that graph's time. */
cudaError_t cudartLiteProfilerStart(void);
cudaError_t cudartLiteProfilerStop(void);
/* Waits for the timed launches and writes them to `path`, or to standard output if that is NULL. */
cudaError_t cudartLiteProfilerWrite(cudartLiteProfileFormat format, const char* path);

/* ---- Frames: streams' work, submitted as cached graphs ---- */

/* In place of a stream in the next three calls, and only there: every stream of the current context, whichever thread
 * uses it. Any thread may flush such a frame, and the one that began it ends it. */
#define cudartLiteAllStreams ((cudaStream_t)0xA11)

/* From now on this thread's launches, memsets and copies on `stream` are recorded, with unchanged results. */
cudaError_t cudartLiteFrameBegin(cudaStream_t stream);
/* Submits what is recorded. Call it before cuBLAS, another runtime, or the driver API without its archive touches the
 * stream's work. */
cudaError_t cudartLiteFrameFlush(cudaStream_t stream);
/* Submits what is recorded, without waiting for it, and stops recording. */
cudaError_t cudartLiteFrameEnd(cudaStream_t stream);

/* Runs the program as if inside a frame over all streams, which needs no flush, as CUDART_LITE_FRAMES=auto does.
 * They stay off where they could change a result, as beside cuBLAS. That is no error: the log and the report say why.
 */
cudaError_t cudartLiteSetAutomaticFrames(int on);

/* Each frame counts once, under the last of the first four that applies to any of its recorded work, or as plain if it
 * had none. Work that is still recorded may not be counted yet. */
typedef struct cudartLiteFrameCounters {
  size_t size;
  uint64_t replayed;      /* launched from cached graphs as they were */
  uint64_t patched;       /* launched from cached graphs, after changing some nodes */
  uint64_t rebuilt;       /* needed a new graph */
  uint64_t plain;         /* launched call by call */
  uint64_t recorded;      /* launches, and 1D and 2D copies and fills other than peer and array copies */
  uint64_t passedThrough; /* those that went straight to the driver though a frame was open */
  uint64_t pieces;        /* runs of recorded work that were submitted together */
  uint64_t graphsBuilt;
} cudartLiteFrameCounters;

/* Totals over all threads since the library was loaded. */
cudaError_t cudartLiteFrameGetCounters(cudartLiteFrameCounters* counters);
/* Writes those as text, with each call that split a frame or passed through, why, and what to do about it.
 * A NULL `path` means standard output. */
cudaError_t cudartLiteFrameWriteReport(const char* path);

#ifdef __cplusplus
}
#endif

#endif /* CUDART_LITE_CUDART_LITE_H_ */
