// Advice, prefetching and discarding of managed memory, and what its ranges report.
#include <utility>

#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

constexpr size_t kBlock = 64 << 10;
constexpr int kHost = cudaCpuDeviceId;

// CUDA 13 names a location where older toolkits name an ordinal.
#if CUDART_VERSION >= 13000
static cudaMemLocation at(int device) {
  return device == kHost ? cudaMemLocation{cudaMemLocationTypeHost, 0}
                         : cudaMemLocation{cudaMemLocationTypeDevice, device};
}
static cudaError_t advise(const void* p, size_t size, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(p, size, advice, at(device));
}
static cudaError_t prefetch(const void* p, size_t size, int device) {
  return cudaMemPrefetchAsync(p, size, at(device), 0);
}
#else
static cudaError_t advise(const void* p, size_t size, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(p, size, advice, device);
}
static cudaError_t prefetch(const void* p, size_t size, int device) { return cudaMemPrefetchAsync(p, size, device); }
#endif

static int attribute(const void* p, size_t size, cudaMemRangeAttribute which) {
  int value = -77;
  cudaMemRangeGetAttribute(&value, sizeof value, which, p, size);
  return value;
}

// Two blocks of managed memory.
struct Managed {
  Managed() { cudaMallocManaged(&p, 2 * kBlock); }
  ~Managed() { cudaFree(p); }
  char* p = nullptr;
};

CASE(advice) {
  Managed m;
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributeReadMostly));
  SHOW(advise(m.p, kBlock, cudaMemAdviseSetReadMostly, 0));
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributeReadMostly));
  VALUE(attribute(m.p, 2 * kBlock, cudaMemRangeAttributeReadMostly));
  SHOW(advise(m.p, kBlock, cudaMemAdviseUnsetReadMostly, 0));
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributeReadMostly));

  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributePreferredLocation));
  SHOW(advise(m.p, kBlock, cudaMemAdviseSetPreferredLocation, 0));
  SHOW(advise(m.p + kBlock, kBlock, cudaMemAdviseSetPreferredLocation, kHost));
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributePreferredLocation));
  VALUE(attribute(m.p + kBlock, kBlock, cudaMemRangeAttributePreferredLocation));
  VALUE(attribute(m.p, 2 * kBlock, cudaMemRangeAttributePreferredLocation));
  SHOW(advise(m.p, kBlock, cudaMemAdviseUnsetPreferredLocation, 0));
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributePreferredLocation));

  int users[3] = {};
  const auto show_users = [&] {
    SHOW(cudaMemRangeGetAttribute(users, sizeof users, cudaMemRangeAttributeAccessedBy, m.p, kBlock));
    printf("accessed by %d %d %d\n", users[0], users[1], users[2]);
  };
  show_users();
  SHOW(advise(m.p, kBlock, cudaMemAdviseSetAccessedBy, 0));
  SHOW(advise(m.p, kBlock, cudaMemAdviseSetAccessedBy, kHost));
  show_users();
  SHOW(advise(m.p, kBlock, cudaMemAdviseUnsetAccessedBy, 0));
  show_users();
}

CASE(advice_mistakes) {
  Managed m;
  void* plain = nullptr;
  cudaMalloc(&plain, kBlock);
  SHOW(advise(nullptr, kBlock, cudaMemAdviseSetReadMostly, 0));
  SHOW(advise(plain, kBlock, cudaMemAdviseSetReadMostly, 0));
  SHOW(advise(m.p, 0, cudaMemAdviseSetReadMostly, 0));
  SHOW(advise(m.p, 3 * kBlock, cudaMemAdviseSetReadMostly, 0));
  SHOW(advise(m.p, kBlock, static_cast<cudaMemoryAdvise>(0), 0));
  SHOW(advise(m.p, kBlock, static_cast<cudaMemoryAdvise>(7), 0));
  for (int advice = cudaMemAdviseSetReadMostly; advice <= cudaMemAdviseUnsetAccessedBy; ++advice) {
    VALUE(advice);
    SHOW(advise(m.p, kBlock, static_cast<cudaMemoryAdvise>(advice), 99));
  }
  cudaFree(plain);
}

CASE(prefetching) {
  Managed m;
  m.p[0] = 42;
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributeLastPrefetchLocation));
  SHOW(prefetch(m.p, kBlock, 0));
  SHOW(prefetch(m.p + kBlock, kBlock, kHost));
  BYTES(m.p, 1);
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributeLastPrefetchLocation));
  VALUE(attribute(m.p + kBlock, kBlock, cudaMemRangeAttributeLastPrefetchLocation));
  VALUE(attribute(m.p, 2 * kBlock, cudaMemRangeAttributeLastPrefetchLocation));
  void* plain = nullptr;
  cudaMalloc(&plain, kBlock);
  SHOW(prefetch(plain, kBlock, 0));
  SHOW(prefetch(nullptr, kBlock, 0));
  SHOW(prefetch(m.p, 0, 0));
  SHOW(prefetch(m.p, 3 * kBlock, 0));
  SHOW(prefetch(m.p, kBlock, 99));
  SHOW(prefetch(m.p, kBlock, cudaInvalidDeviceId));
  cudaFree(plain);
}

CASE(attaching) {
  Managed m;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  char on_stack = 0;
  SHOW(cudaStreamAttachMemAsync(stream, m.p, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, m.p, 2 * kBlock, cudaMemAttachHost));
  SHOW(cudaStreamAttachMemAsync(nullptr, m.p, 0, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(nullptr, m.p, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, m.p, kBlock, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, m.p + 1, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, m.p, 0, 3));
  SHOW(cudaStreamAttachMemAsync(stream, nullptr, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, &on_stack, 0, cudaMemAttachSingle));
  SHOW(cudaStreamSynchronize(stream));
  cudaStreamDestroy(stream);
}

CASE(range_attributes) {
  Managed m;
  advise(m.p, kBlock, cudaMemAdviseSetPreferredLocation, 0);
  advise(m.p, kBlock, cudaMemAdviseSetAccessedBy, 0);
  int mostly = 7, preferred = 7, users[2] = {7, 7};
  void* data[] = {&mostly, &preferred, users};
  size_t sizes[] = {sizeof mostly, sizeof preferred, sizeof users};
  cudaMemRangeAttribute which[] = {cudaMemRangeAttributeReadMostly, cudaMemRangeAttributePreferredLocation,
                                   cudaMemRangeAttributeAccessedBy};
  SHOW(cudaMemRangeGetAttributes(data, sizes, which, 3, m.p, kBlock));
  printf("read mostly %d, preferred %d, accessed by %d %d\n", mostly, preferred, users[0], users[1]);
  SHOW(cudaMemRangeGetAttributes(data, sizes, which, 0, m.p, kBlock));
  SHOW(cudaMemRangeGetAttributes(nullptr, sizes, which, 3, m.p, kBlock));
  SHOW(cudaMemRangeGetAttributes(data, nullptr, which, 3, m.p, kBlock));
  SHOW(cudaMemRangeGetAttributes(data, sizes, nullptr, 3, m.p, kBlock));
  SHOW(cudaMemRangeGetAttributes(data, sizes, which, 3, nullptr, kBlock));
  SHOW(cudaMemRangeGetAttribute(nullptr, 4, which[0], m.p, kBlock));
  SHOW(cudaMemRangeGetAttribute(users, 8, which[0], m.p, kBlock));
  SHOW(cudaMemRangeGetAttribute(users, 6, which[2], m.p, kBlock));
  SHOW(cudaMemRangeGetAttribute(users, 0, which[2], m.p, kBlock));
  SHOW(cudaMemRangeGetAttribute(users, 4, which[0], m.p, 0));
  SHOW(cudaMemRangeGetAttribute(users, 4, which[0], &mostly, 4));
  SHOW(cudaMemRangeGetAttribute(users, 4, static_cast<cudaMemRangeAttribute>(0), m.p, kBlock));
}

#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
CASE(locations_in_cuda_12) {
  Managed m;
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  SHOW(cudaMemAdvise_v2(m.p, kBlock, cudaMemAdviseSetPreferredLocation, device));
  SHOW(cudaMemPrefetchAsync_v2(m.p, kBlock, device, 0));
  SHOW(cudaMemPrefetchAsync_v2(m.p, kBlock, device, 1));
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributePreferredLocationId));
  VALUE(attribute(m.p, kBlock, cudaMemRangeAttributeLastPrefetchLocationType));
}
#endif

#if CUDART_VERSION >= 13000
static void show_locations(const void* p) {
  printf("preferred type %d", attribute(p, kBlock, cudaMemRangeAttributePreferredLocationType));
  printf(" id %d, ", attribute(p, kBlock, cudaMemRangeAttributePreferredLocationId));
  printf("last prefetch type %d", attribute(p, kBlock, cudaMemRangeAttributeLastPrefetchLocationType));
  printf(" id %d\n", attribute(p, kBlock, cudaMemRangeAttributeLastPrefetchLocationId));
}

CASE(locations) {
  Managed m;
  show_locations(m.p);
  for (int device : {0, kHost}) {
    advise(m.p, kBlock, cudaMemAdviseSetPreferredLocation, device);
    prefetch(m.p, kBlock, device);
    show_locations(m.p);
  }
  const cudaMemLocation nowhere{};
  SHOW(cudaMemAdvise(m.p, kBlock, cudaMemAdviseSetReadMostly, nowhere));
  SHOW(cudaMemAdvise(m.p, kBlock, cudaMemAdviseSetPreferredLocation, nowhere));
  SHOW(cudaMemPrefetchAsync(m.p, kBlock, nowhere, 0));
  SHOW(cudaMemPrefetchAsync(m.p, kBlock, at(0), 1));
}

CASE(batches) {
  Managed m;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  void* ranges[] = {m.p, m.p + kBlock};
  size_t sizes[] = {kBlock, kBlock}, firsts[] = {0, 1}, late[] = {1};
  cudaMemLocation places[] = {at(0), at(kHost)}, absent[] = {at(99)};
  using Batch =
      cudaError_t (*)(void**, size_t*, size_t, cudaMemLocation*, size_t*, size_t, unsigned long long, cudaStream_t);
  for (Batch batch : {Batch{cudaMemPrefetchBatchAsync}, Batch{cudaMemDiscardAndPrefetchBatchAsync}}) {
    SHOW(batch(ranges, sizes, 2, places, firsts, 2, 0, stream));
    SHOW(cudaStreamSynchronize(stream));
    VALUE(attribute(ranges[0], kBlock, cudaMemRangeAttributeLastPrefetchLocation));
    VALUE(attribute(ranges[1], kBlock, cudaMemRangeAttributeLastPrefetchLocation));
    std::swap(places[0], places[1]);
    SHOW(batch(ranges, sizes, 2, places, firsts, 2, 0, nullptr));
    SHOW(batch(ranges, sizes, 2, places, firsts, 2, 1, stream));
    SHOW(batch(ranges, sizes, 0, places, firsts, 0, 0, stream));
    SHOW(batch(ranges, sizes, 2, places, firsts, 0, 0, stream));
    SHOW(batch(ranges, sizes, 1, places, firsts, 2, 0, stream));
    SHOW(batch(ranges, sizes, 2, places, late, 1, 0, stream));
    SHOW(batch(ranges, sizes, 2, absent, firsts, 1, 0, stream));
    SHOW(batch(nullptr, sizes, 2, places, firsts, 2, 0, stream));
    SHOW(batch(ranges, nullptr, 2, places, firsts, 2, 0, stream));
    SHOW(batch(ranges, sizes, 2, nullptr, firsts, 2, 0, stream));
    SHOW(batch(ranges, sizes, 2, places, nullptr, 2, 0, stream));
  }
  SHOW(cudaMemDiscardBatchAsync(ranges, sizes, 2, 0, stream));
  SHOW(cudaMemDiscardBatchAsync(ranges, sizes, 2, 0, nullptr));
  SHOW(cudaMemDiscardBatchAsync(ranges, sizes, 2, 1, stream));
  SHOW(cudaMemDiscardBatchAsync(ranges, sizes, 0, 0, stream));
  SHOW(cudaMemDiscardBatchAsync(nullptr, sizes, 2, 0, stream));
  SHOW(cudaMemDiscardBatchAsync(ranges, nullptr, 2, 0, stream));
  SHOW(cudaStreamSynchronize(stream));
  cudaStreamDestroy(stream);
}
#endif
