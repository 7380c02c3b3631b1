// What one device can show of peer access, peer copies and writes from other devices on the bus.
#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

CASE(access) {
  int answer = 7;
  SHOW(cudaDeviceCanAccessPeer(&answer, 0, 0));
  VALUE(answer);
  SHOW(cudaDeviceCanAccessPeer(&answer, 0, 99));
  SHOW(cudaDeviceCanAccessPeer(&answer, -1, 0));
  SHOW(cudaDeviceCanAccessPeer(nullptr, 0, 99));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 1));
  SHOW(cudaDeviceEnablePeerAccess(99, 0));
  SHOW(cudaDeviceEnablePeerAccess(99, 1));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaDeviceDisablePeerAccess(99));
  SHOW(cudaDeviceCanAccessPeer(nullptr, 0, 0));
}

CASE(attributes) {
  int answer = 7;
  SHOW(cudaDeviceGetP2PAttribute(&answer, cudaDevP2PAttrAccessSupported, 0, 0));
  VALUE(answer);
  SHOW(cudaDeviceGetP2PAttribute(&answer, cudaDevP2PAttrAccessSupported, 0, 99));
  SHOW(cudaDeviceGetP2PAttribute(&answer, cudaDevP2PAttrAccessSupported, -1, 0));
  SHOW(cudaDeviceGetP2PAttribute(&answer, static_cast<cudaDeviceP2PAttr>(0), 0, 0));
  SHOW(cudaDeviceGetP2PAttribute(nullptr, cudaDevP2PAttrAccessSupported, 0, 0));
  SHOW(cudaDeviceGetP2PAttribute(nullptr, cudaDevP2PAttrAccessSupported, 0, 99));
}

#if CUDART_VERSION >= 13000
CASE(atomic_capabilities) {
  unsigned capabilities = 7;
  const cudaAtomicOperation add = cudaAtomicOperationIntegerAdd;
  SHOW(cudaDeviceGetP2PAtomicCapabilities(&capabilities, &add, 1, 0, 0));
  SHOW(cudaDeviceGetP2PAtomicCapabilities(&capabilities, &add, 1, 0, 99));
  SHOW(cudaDeviceGetP2PAtomicCapabilities(&capabilities, &add, 0, 0, 0));
  SHOW(cudaDeviceGetP2PAtomicCapabilities(nullptr, &add, 1, 0, 0));
  SHOW(cudaDeviceGetP2PAtomicCapabilities(&capabilities, nullptr, 1, 0, 99));
}
#endif

CASE(copies) {
  char *source = nullptr, *target = nullptr;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaMalloc(&source, 16);
  cudaMalloc(&target, 16);
  cudaMemcpy(source, "abcdefghijklmno", 16, cudaMemcpyHostToDevice);
  cudaMemset(target, 0, 16);
  SHOW(cudaMemcpyPeer(target, 0, source + 1, 0, 3));
  SHOW(cudaMemcpyPeerAsync(target + 4, 0, source + 8, 0, 3, stream));
  SHOW(cudaMemcpyPeerAsync(target + 8, 0, source, 0, 3));
  BYTES(target, 16);
  SHOW(cudaMemcpyPeer(target, 99, source, 0, 4));
  SHOW(cudaMemcpyPeer(target, 0, source, -1, 4));
  SHOW(cudaMemcpyPeer(nullptr, 99, nullptr, 99, 0));
  SHOW(cudaMemcpyPeer(nullptr, 0, source, 0, 4));
  SHOW(cudaMemcpyPeer(target, 0, source, 0, 1 << 30));
  SHOW(cudaMemcpyPeerAsync(target, 0, source, 99, 4, stream));
  SHOW(cudaMemcpyPeerAsync(nullptr, 99, nullptr, 99, 0, stream));
  SHOW(cudaMemcpyPeerAsync(target, 0, nullptr, 0, 4, stream));
  cudaFree(source);
  cudaFree(target);
  cudaStreamDestroy(stream);
}

CASE(remote_writes) {
  constexpr auto kCurrent = cudaFlushGPUDirectRDMAWritesTargetCurrentDevice;
  SHOW(cudaDeviceFlushGPUDirectRDMAWrites(kCurrent, cudaFlushGPUDirectRDMAWritesToOwner));
  SHOW(cudaDeviceFlushGPUDirectRDMAWrites(kCurrent, cudaFlushGPUDirectRDMAWritesToAllDevices));
  SHOW(cudaDeviceFlushGPUDirectRDMAWrites(kCurrent, static_cast<cudaFlushGPUDirectRDMAWritesScope>(1)));
  SHOW(cudaDeviceFlushGPUDirectRDMAWrites(static_cast<cudaFlushGPUDirectRDMAWritesTarget>(1),
                                          cudaFlushGPUDirectRDMAWritesToOwner));
}
