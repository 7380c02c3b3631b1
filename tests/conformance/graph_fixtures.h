// What the graph and capture programs build their cases from.
#pragma once

#include "tests/conformance/binds_context.h"

// CUDA 13 gave the edge calls one more argument. Write this where it goes, with no comma after it.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

// Running these in some order leaves a number that spells the order.
__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }

// Parameters of an append_digit node. Not to be copied: it points into itself.
struct Append : cudaKernelNodeParams {
  Append(int* target, int appended) : cudaKernelNodeParams{}, number(target), digit(appended) {
    func = reinterpret_cast<void*>(append_digit);
    kernelParams = arguments;
  }
  int* number;
  int digit;
  void* arguments[2] = {&number, &digit};
};

// Zeroed memory that both the host and kernels can use.
inline int* new_numbers(size_t count = 1) {
  int* numbers = nullptr;
  cudaMallocHost(&numbers, count * sizeof(int));
  for (size_t i = 0; i < count; ++i) numbers[i] = 0;
  return numbers;
}

inline int* new_device_numbers(size_t count) {
  int* numbers = nullptr;
  cudaMalloc(&numbers, count * sizeof(int));
  cudaMemset(numbers, 0, count * sizeof(int));
  cudaDeviceSynchronize();
  return numbers;
}

inline int read_device(const int* address) {
  int value = -1;
  cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  return event;
}

inline cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  cudaGraphCreate(&graph, 0);
  return graph;
}

inline cudaGraphNode_t add_append(cudaGraph_t graph, int* number, int digit, cudaGraphNode_t after = nullptr) {
  const Append params(number, digit);
  cudaGraphNode_t node = nullptr;
  cudaGraphAddKernelNode(&node, graph, after ? &after : nullptr, after ? 1 : 0, &params);
  return node;
}

inline cudaGraphNode_t add_empty(cudaGraph_t graph) {
  cudaGraphNode_t node = nullptr;
  cudaGraphAddEmptyNode(&node, graph, nullptr, 0);
  return node;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t exec = nullptr;
  cudaGraphInstantiateWithFlags(&exec, graph, 0);
  return exec;
}

// Launches and waits.
inline cudaError_t run(cudaGraphExec_t exec) {
  const cudaError_t launched = cudaGraphLaunch(exec, nullptr);
  return launched != cudaSuccess ? launched : cudaStreamSynchronize(nullptr);
}

inline cudaError_t run(cudaGraph_t graph) { return run(instantiate(graph)); }

// The number's value, leaving it zero.
inline int take(int* number) {
  const int value = *number;
  *number = 0;
  return value;
}

inline size_t node_count(cudaGraph_t graph) {
  size_t count = 999;
  cudaGraphGetNodes(graph, nullptr, &count);
  return count;
}

inline size_t edge_count(cudaGraph_t graph) {
  size_t count = 999;
  cudaGraphGetEdges(graph, nullptr, nullptr, NO_EDGE_DATA & count);
  return count;
}

inline int type_of(cudaGraphNode_t node) {
  cudaGraphNodeType type = cudaGraphNodeTypeCount;
  return cudaGraphNodeGetType(node, &type) == cudaSuccess ? type : -1;
}
