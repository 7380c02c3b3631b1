// Three floats, for host and device code.
#pragma once

#include <cuda_runtime.h>

#include <cmath>

#define HOST_DEVICE __host__ __device__ inline

struct alignas(16) Vec3 {
  float x, y, z;
};

HOST_DEVICE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HOST_DEVICE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HOST_DEVICE Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
HOST_DEVICE float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HOST_DEVICE Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
HOST_DEVICE float length(Vec3 a) { return sqrtf(dot(a, a)); }
HOST_DEVICE Vec3 unit(Vec3 a) { return a * (1 / length(a)); }
HOST_DEVICE Vec3 mix(Vec3 a, Vec3 b, float t) { return a + (b - a) * t; }
