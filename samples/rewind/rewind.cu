// Rewinds a simulation, replays it, and checks that it ends the same.
#include <cstdio>
#include <cudart_lite/cudart_lite.hpp>
#include <vector>

#include "samples/common/check.h"

constexpr int kBalls = 256;

__constant__ float gravity = -9.8f;
__device__ float wind;

// A hand-written save would miss `seed`, which no host code can name.
__global__ void change_wind() {
  static unsigned seed = 1;
  seed = seed * 1664525 + 1013904223;
  wind = static_cast<float>(seed >> 24) / 32 - 4;
}

// Each ball is a place (x, y) and a velocity (z, w).
__global__ void move(float4* balls, float time_step) {
  float4& ball = balls[threadIdx.x];
  ball.z += wind * time_step;
  ball.w = ball.y < 0 ? 1 + threadIdx.x * 0.02f : ball.w + gravity * time_step;
  ball.x += ball.z * time_step;
  ball.y += ball.w * time_step;
}

// Returns where the balls end up.
std::vector<float> run(float4* balls, int steps) {
  for (int step = 0; step < steps; ++step) {
    change_wind<<<1, 1>>>();
    move<<<1, kBalls>>>(balls, 0.02f);
  }
  std::vector<float> state(4 * kBalls);
  check(cudaMemcpy(state.data(), balls, kBalls * sizeof *balls, cudaMemcpyDeviceToHost));
  return state;
}

int main() {
  const cudart_lite::Scene scene("balls");
  const auto inside = scene.enter();
  check(inside.error());
  float4* balls = nullptr;
  check(cudaMalloc(&balls, kBalls * sizeof *balls));
  check(cudaMemset(balls, 0, kBalls * sizeof *balls));
  const std::vector<float> at_save = run(balls, 30);

  cudart_lite::Snapshot snapshot;
  check(snapshot.save(scene));
  const std::vector<float> first = run(balls, 50);
  check(snapshot.restore(scene));
  const std::vector<float> second = run(balls, 50);

  const bool repeats = first == second && first != at_save;
  printf("A snapshot of %zu bytes; the replay %s.\n", snapshot.size(), repeats ? "ends the same" : "DIFFERS");
  check(cudaFree(balls));
  return repeats ? 0 : 1;
}
