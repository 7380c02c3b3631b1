// Thrust's and CUB's sort, scan, reduce and select, each checked against the standard library.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>
#include <random>

#include "tests/conformance/cases.h"

namespace {

// Several tiles of every algorithm, and a partial one.
constexpr int kCount = 30011;

using HostKeys = std::vector<int>;
using DeviceKeys = thrust::device_vector<int>;

HostKeys random_keys() {
  std::mt19937 random(1);
  HostKeys keys(kCount);
  for (int& key : keys) key = static_cast<int>(random() % 100000) - 50000;
  return keys;
}

int* raw(DeviceKeys& keys) { return thrust::raw_pointer_cast(keys.data()); }

void compare(const char* what, const DeviceKeys& device, const HostKeys& expected) {
  HostKeys actual(expected.size());
  thrust::copy_n(device.begin(), actual.size(), actual.begin());
  printf("%s: %zu values from %d to %d, %s\n", what, actual.size(), actual.front(), actual.back(),
         actual == expected ? "right" : "WRONG");
}

// Calls a CUB algorithm twice: for the size of its scratch memory, then to run it.
template <typename Algorithm>
cudaError_t with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  if (const cudaError_t error = algorithm(nullptr, bytes)) return error;
  DeviceKeys scratch(bytes / sizeof(int) + 1);
  if (const cudaError_t error = algorithm(raw(scratch), bytes)) return error;
  return cudaDeviceSynchronize();
}

struct IsOdd {
  __host__ __device__ bool operator()(int key) const { return key % 2 != 0; }
};

// A comparison of the user's own makes Thrust choose its merge sort.
struct ByLastDigits {
  __host__ __device__ bool operator()(int a, int b) const { return a % 1000 < b % 1000; }
};

HostKeys odd_keys(const HostKeys& keys) {
  HostKeys odd;
  std::copy_if(keys.begin(), keys.end(), std::back_inserter(odd), IsOdd());
  return odd;
}

}  // namespace

CASE(thrust_sort) {
  HostKeys keys = random_keys();
  DeviceKeys device = keys;
  thrust::stable_sort(device.begin(), device.end(), ByLastDigits());
  std::stable_sort(keys.begin(), keys.end(), ByLastDigits());
  compare("merge sort", device, keys);
  thrust::sort(device.begin(), device.end());
  std::sort(keys.begin(), keys.end());
  compare("radix sort", device, keys);
}

CASE(thrust_scan) {
  HostKeys keys = random_keys();
  DeviceKeys device = keys;
  thrust::inclusive_scan(device.begin(), device.end(), device.begin());
  std::partial_sum(keys.begin(), keys.end(), keys.begin());
  compare("inclusive scan", device, keys);
}

CASE(thrust_reduce) {
  const HostKeys keys = random_keys();
  const DeviceKeys device = keys;
  VALUE(thrust::reduce(device.begin(), device.end()));
  VALUE(std::accumulate(keys.begin(), keys.end(), 0));
}

CASE(thrust_select) {
  const HostKeys keys = random_keys();
  const DeviceKeys device = keys;
  DeviceKeys odd(kCount);
  VALUE(thrust::copy_if(device.begin(), device.end(), odd.begin(), IsOdd()) - odd.begin());
  compare("copy_if", odd, odd_keys(keys));
}

CASE(cub_sort) {
  HostKeys keys = random_keys();
  DeviceKeys in = keys, out(kCount);
  show("SortKeys", with_scratch([&](void* scratch, size_t& bytes) {
         return cub::DeviceRadixSort::SortKeys(scratch, bytes, raw(in), raw(out), kCount);
       }));
  std::sort(keys.begin(), keys.end());
  compare("radix sort", out, keys);
}

CASE(cub_scan) {
  HostKeys keys = random_keys();
  DeviceKeys in = keys, out(kCount);
  show("ExclusiveSum", with_scratch([&](void* scratch, size_t& bytes) {
         return cub::DeviceScan::ExclusiveSum(scratch, bytes, raw(in), raw(out), kCount);
       }));
  std::exclusive_scan(keys.begin(), keys.end(), keys.begin(), 0);
  compare("exclusive scan", out, keys);
}

CASE(cub_reduce) {
  const HostKeys keys = random_keys();
  DeviceKeys in = keys, out(1);
  show("Max", with_scratch([&](void* scratch, size_t& bytes) {
         return cub::DeviceReduce::Max(scratch, bytes, raw(in), raw(out), kCount);
       }));
  compare("maximum", out, {*std::max_element(keys.begin(), keys.end())});
}

CASE(cub_select) {
  const HostKeys keys = random_keys();
  DeviceKeys in = keys, out(kCount), selected(1);
  show("If", with_scratch([&](void* scratch, size_t& bytes) {
         return cub::DeviceSelect::If(scratch, bytes, raw(in), raw(out), raw(selected), kCount, IsOdd());
       }));
  VALUE(selected[0]);
  compare("select", out, odd_keys(keys));
}
