// Memory pools: the default one, explicit ones, their attributes and their access.
#include <cuda.h>

#include <cstdint>

#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

constexpr size_t kMiB = 1 << 20;

static cudaMemPoolProps pool_on(int id, cudaMemLocationType type = cudaMemLocationTypeDevice) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {type, id};
  return properties;
}

static long long attribute(cudaMemPool_t pool, cudaMemPoolAttr which) {
  uint64_t value = 0;
  return cudaMemPoolGetAttribute(pool, which, &value) == cudaSuccess ? static_cast<long long>(value) : -77;
}

static cudaError_t create_and_destroy(const cudaMemPoolProps& properties) {
  cudaMemPool_t pool = nullptr;
  const cudaError_t result = cudaMemPoolCreate(&pool, &properties);
  return result == cudaSuccess ? cudaMemPoolDestroy(pool) : result;
}

static int has_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context != nullptr;
}

// Runs first, before anything has made a context.
CASE(without_a_context) {
  cudaMemPool_t pool = nullptr;
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
  VALUE(attribute(pool, cudaMemPoolAttrReleaseThreshold));
  SHOW(cudaMemPoolTrimTo(pool, 0));
  SHOW(create_and_destroy(pool_on(0)));
  VALUE(has_context());
}

CASE(default_and_current_pool) {
  cudaMemPool_t fallback = nullptr, current = nullptr, own = nullptr;
  SHOW(cudaDeviceGetDefaultMemPool(&fallback, 0));
  SHOW(cudaDeviceGetMemPool(&current, 0));
  VALUE(current == fallback);
  SHOW(cudaMemPoolDestroy(fallback));

  const cudaMemPoolProps properties = pool_on(0);
  SHOW(cudaMemPoolCreate(&own, &properties));
  SHOW(cudaDeviceSetMemPool(0, own));
  SHOW(cudaDeviceGetMemPool(&current, 0));
  VALUE(current == own);
  void* p = nullptr;
  SHOW(cudaMallocAsync(&p, 1024, nullptr));
  VALUE(attribute(own, cudaMemPoolAttrUsedMemCurrent));
  VALUE(attribute(fallback, cudaMemPoolAttrUsedMemCurrent));
  SHOW(cudaFree(p));
  SHOW(cudaMemPoolDestroy(own));
  SHOW(cudaDeviceGetMemPool(&current, 0));
  VALUE(current == fallback);

  SHOW(cudaDeviceGetDefaultMemPool(nullptr, 0));
  SHOW(cudaDeviceGetDefaultMemPool(&current, -1));
  SHOW(cudaDeviceGetDefaultMemPool(&current, 99));
  SHOW(cudaDeviceGetDefaultMemPool(nullptr, 99));
  SHOW(cudaDeviceGetMemPool(nullptr, 0));
  SHOW(cudaDeviceGetMemPool(&current, 99));
  SHOW(cudaDeviceSetMemPool(0, nullptr));
  SHOW(cudaDeviceSetMemPool(99, fallback));
}

CASE(creation) {
  cudaMemPool_t pool = nullptr;
  cudaMemPoolProps properties = pool_on(0);
  SHOW(cudaMemPoolCreate(nullptr, &properties));
  SHOW(cudaMemPoolCreate(&pool, nullptr));
  SHOW(cudaMemPoolDestroy(nullptr));
  SHOW(create_and_destroy(pool_on(99)));
  SHOW(create_and_destroy(pool_on(-1)));
  SHOW(create_and_destroy(pool_on(0, cudaMemLocationTypeInvalid)));
  properties.allocType = cudaMemAllocationTypeInvalid;
  SHOW(create_and_destroy(properties));
  properties = pool_on(0);
  properties.handleTypes = cudaMemHandleTypeWin32;
  SHOW(create_and_destroy(properties));
}

CASE(attributes) {
  cudaMemPool_t pool = nullptr;
  const cudaMemPoolProps properties = pool_on(0);
  cudaMemPoolCreate(&pool, &properties);
  for (int i = 0; i <= 9; ++i) {
    const auto which = static_cast<cudaMemPoolAttr>(i == 9 ? 99 : i);
    uint64_t zero = 0, five = 5;
    printf("attribute %d: starts as %lld", which, attribute(pool, which));
    printf(", set to 0: %d", cudaMemPoolSetAttribute(pool, which, &zero));
    printf(" gives %lld", attribute(pool, which));
    printf(", set to 5: %d", cudaMemPoolSetAttribute(pool, which, &five));
    printf(" gives %lld\n", attribute(pool, which));
  }
  cudaGetLastError();
  uint64_t value = 0;
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, nullptr));
  SHOW(cudaMemPoolGetAttribute(nullptr, cudaMemPoolAttrReleaseThreshold, &value));
  SHOW(cudaMemPoolSetAttribute(nullptr, cudaMemPoolAttrReleaseThreshold, &value));
  cudaMemPoolDestroy(pool);
}

CASE(usage) {
  cudaMemPool_t pool = nullptr;
  const cudaMemPoolProps properties = pool_on(0);
  cudaMemPoolCreate(&pool, &properties);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  const auto show_usage = [&] {
    printf("used %lld, at most %lld; reserved %d, ever %d\n", attribute(pool, cudaMemPoolAttrUsedMemCurrent),
           attribute(pool, cudaMemPoolAttrUsedMemHigh), attribute(pool, cudaMemPoolAttrReservedMemCurrent) > 0,
           attribute(pool, cudaMemPoolAttrReservedMemHigh) > 0);
  };
  void *a = nullptr, *b = nullptr;
  SHOW(cudaMallocFromPoolAsync(&a, kMiB, pool, stream));
  SHOW(cudaMallocFromPoolAsync(&b, 100, pool, stream));
  cudaMemsetAsync(b, 3, 100, stream);
  BYTES(b, 4);
  POINTER(b);
  show_usage();
  SHOW(cudaFreeAsync(a, stream));
  SHOW(cudaStreamSynchronize(stream));
  show_usage();
  SHOW(cudaFreeAsync(b, stream));
  SHOW(cudaStreamSynchronize(stream));
  show_usage();

  uint64_t keep = UINT64_MAX, zero = 0;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
  cudaMallocFromPoolAsync(&a, 4096, pool, stream);
  cudaFreeAsync(a, stream);
  cudaStreamSynchronize(stream);
  show_usage();
  SHOW(cudaMemPoolTrimTo(pool, 1024 * kMiB));
  show_usage();
  SHOW(cudaMemPoolTrimTo(pool, 0));
  show_usage();
  SHOW(cudaMemPoolTrimTo(nullptr, 0));

  a = &b;
  SHOW(cudaMallocFromPoolAsync(&a, 0, pool, stream));
  VALUE(a == nullptr);
  SHOW(cudaMallocFromPoolAsync(&a, size_t{1} << 50, pool, stream));
  SHOW(cudaMallocFromPoolAsync(nullptr, 64, pool, stream));
  SHOW(cudaMallocFromPoolAsync(&a, 64, nullptr, stream));

  // An allocation outlives its pool.
  SHOW(cudaMallocFromPoolAsync(&a, 64, pool, nullptr));
  SHOW(cudaMemPoolDestroy(pool));
  SHOW(cudaMemset(a, 4, 64));
  BYTES(a, 4);
  SHOW(cudaFree(a));
  cudaStreamDestroy(stream);
}

CASE(access) {
  cudaMemPool_t pool = nullptr;
  const cudaMemPoolProps properties = pool_on(0);
  cudaMemPoolCreate(&pool, &properties);
  const auto set = [&](cudaMemLocationType type, int id, int flags) {
    const cudaMemAccessDesc access{{type, id}, static_cast<cudaMemAccessFlags>(flags)};
    return cudaMemPoolSetAccess(pool, &access, 1);
  };
  cudaMemAccessFlags flags = cudaMemAccessFlagsProtNone;
  cudaMemLocation own{cudaMemLocationTypeDevice, 0}, absent{cudaMemLocationTypeDevice, 99}, nowhere{};
  SHOW(cudaMemPoolGetAccess(&flags, pool, &own));
  VALUE(flags);
  SHOW(cudaMemPoolGetAccess(&flags, pool, &absent));
  SHOW(cudaMemPoolGetAccess(&flags, pool, &nowhere));
  SINCE(13000) SHOW(cudaMemPoolGetAccess(&flags, pool, nullptr));
  SINCE(13000) SHOW(cudaMemPoolGetAccess(&flags, nullptr, &own));
  SHOW(set(cudaMemLocationTypeDevice, 0, cudaMemAccessFlagsProtReadWrite));
  SHOW(set(cudaMemLocationTypeDevice, 0, cudaMemAccessFlagsProtNone));
  SHOW(set(cudaMemLocationTypeDevice, 0, 2));
  SHOW(set(cudaMemLocationTypeDevice, 99, cudaMemAccessFlagsProtReadWrite));
  SHOW(set(cudaMemLocationTypeInvalid, 0, cudaMemAccessFlagsProtReadWrite));
  SHOW(cudaMemPoolSetAccess(pool, nullptr, 0));
  SHOW(cudaMemPoolSetAccess(nullptr, nullptr, 0));
  cudaMemPoolDestroy(pool);
}

#if CUDART_VERSION >= 12020
CASE(limited_and_host_pools) {
  cudaMemPool_t pool = nullptr;
  cudaMemPoolProps properties = pool_on(0);
  properties.maxSize = 64 * kMiB;
  void* p = nullptr;
  SHOW(cudaMemPoolCreate(&pool, &properties));
  SHOW(cudaMallocFromPoolAsync(&p, 256 * kMiB, pool, nullptr));
  SHOW(cudaMemPoolDestroy(pool));

  properties = pool_on(0, cudaMemLocationTypeHostNuma);
  SHOW(cudaMemPoolCreate(&pool, &properties));
  SHOW(cudaMallocFromPoolAsync(&p, 64, pool, nullptr));
  SHOW(cudaStreamSynchronize(nullptr));
  POINTER(p);
  SHOW(cudaFreeAsync(p, nullptr));
  SHOW(cudaMemPoolDestroy(pool));
}
#endif

#if CUDART_VERSION >= 13000
CASE(pools_by_location) {
  constexpr auto kPinned = cudaMemAllocationTypePinned;
  cudaMemLocation device{cudaMemLocationTypeDevice, 0}, absent{cudaMemLocationTypeDevice, 99}, nowhere{};
  cudaMemLocation host{cudaMemLocationTypeHost, 0};
  cudaMemPool_t fallback = nullptr, pool = nullptr, own = nullptr;
  const cudaMemPoolProps properties = pool_on(0);
  cudaMemPoolCreate(&own, &properties);
  cudaDeviceGetDefaultMemPool(&fallback, 0);
  SHOW(cudaMemGetDefaultMemPool(&pool, &device, kPinned));
  VALUE(pool == fallback);
  SHOW(cudaMemSetMemPool(&device, kPinned, own));
  SHOW(cudaMemGetMemPool(&pool, &device, kPinned));
  VALUE(pool == own);
  SHOW(cudaMemGetDefaultMemPool(&pool, &host, kPinned));
  VALUE(pool == fallback);
  SHOW(cudaMemGetMemPool(&pool, &device, cudaMemAllocationTypeManaged));
  VALUE(pool == own);

  SHOW(cudaMemGetDefaultMemPool(nullptr, &device, kPinned));
  SHOW(cudaMemGetDefaultMemPool(&pool, nullptr, kPinned));
  SHOW(cudaMemGetDefaultMemPool(&pool, &absent, kPinned));
  SHOW(cudaMemGetDefaultMemPool(&pool, &nowhere, kPinned));
  SHOW(cudaMemGetDefaultMemPool(&pool, &device, cudaMemAllocationTypeInvalid));
  SHOW(cudaMemGetMemPool(nullptr, &device, kPinned));
  SHOW(cudaMemGetMemPool(&pool, nullptr, kPinned));
  SHOW(cudaMemGetMemPool(&pool, &absent, kPinned));
  SHOW(cudaMemSetMemPool(nullptr, kPinned, own));
  SHOW(cudaMemSetMemPool(&absent, kPinned, own));
  SHOW(cudaMemSetMemPool(&host, kPinned, own));
  SHOW(cudaMemSetMemPool(&device, cudaMemAllocationTypeManaged, own));
  SHOW(cudaMemSetMemPool(&device, kPinned, nullptr));
  cudaMemPoolDestroy(own);
}
#endif
