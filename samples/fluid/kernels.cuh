// The stages of a step, in order. Each runs a thread for every particle, or for every cell.
#pragma once

#include "tank.h"

// Each cell holds the flow through its left and its bottom face.
struct Flow {
  float u[kCells], v[kCells];
};

// A cell's particles in Tank::sorted.
struct Range {
  int begin, end;
};

struct Tank {
  Particle particles[kParticles], sorted[kParticles];
  unsigned keys[kParticles];  // a particle's cell, above its index
  Range ranges[kCells];
  Flow carried, corrected;
  float outflow[kCells], pressure[kCells];
  float residual;
};

constexpr int kIndexBits = 16;
static_assert(kParticles <= 1 << kIndexBits && kCells <= 1 << (32 - kIndexBits));

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline bool is_wall(int cell) {
  const int column = cell % kColumns;
  return cell < kColumns || cell >= kCells - kColumns || column == 0 || column == kColumns - 1;
}

__device__ inline int population(const Tank* tank, int cell) {
  return tank->ranges[cell].end - tank->ranges[cell].begin;
}

__global__ void make_keys(Tank* tank) {
  const int i = thread_index();
  tank->keys[i] = (int(tank->particles[i].y) * kColumns + int(tank->particles[i].x)) << kIndexBits | i;
}

// Needs sorted keys and empty ranges.
__global__ void fill_cells(Tank* tank) {
  const int i = thread_index();
  const unsigned cell = tank->keys[i] >> kIndexBits;
  tank->sorted[i] = tank->particles[tank->keys[i] % (1 << kIndexBits)];
  if (i == 0 || tank->keys[i - 1] >> kIndexBits != cell) tank->ranges[cell].begin = i;
  if (i == kParticles - 1 || tank->keys[i + 1] >> kIndexBits != cell) tank->ranges[cell].end = i + 1;
}

__device__ inline float tent(float dx, float dy) { return fmaxf(0, 1 - fabsf(dx)) * fmaxf(0, 1 - fabsf(dy)); }

// Averages the nearby particles' velocities onto the faces, and adds gravity.
__global__ void carry_to_grid(Tank* tank) {
  const int cell = thread_index();
  if (is_wall(cell)) return;
  const float left = cell % kColumns, bottom = cell / kColumns;
  float u = 0, v = 0, u_weight = 1e-9f, v_weight = 1e-9f;
  for (int near = 0; near < 9; ++near) {
    const Range range = tank->ranges[cell + (near / 3 - 1) * kColumns + near % 3 - 1];
    for (int i = range.begin; i < range.end; ++i) {
      const Particle particle = tank->sorted[i];
      const float dx = particle.x - left, dy = particle.y - bottom;
      const float on_left = tent(dx, dy - 0.5f), on_bottom = tent(dx - 0.5f, dy);
      u += on_left * particle.u;
      v += on_bottom * particle.v;
      u_weight += on_left;
      v_weight += on_bottom;
    }
  }
  tank->carried.u[cell] = u / u_weight;
  tank->carried.v[cell] = v / v_weight;
  tank->corrected.u[cell] = is_wall(cell - 1) ? 0 : u / u_weight;
  tank->corrected.v[cell] = is_wall(cell - kColumns) ? 0 : v / v_weight - kGravity;
}

// What the pressure must cancel. Crowded cells are made to spread, or the water would slowly shrink.
__global__ void measure_outflow(Tank* tank) {
  constexpr float kSpreading = 0.01f;
  const int cell = thread_index(), particles = population(tank, cell);
  if (particles == 0) {
    tank->pressure[cell] = 0;
    return;
  }
  const Flow& flow = tank->corrected;
  tank->outflow[cell] = flow.u[cell + 1] - flow.u[cell] + flow.v[cell + kColumns] - flow.v[cell] -
                        kSpreading * max(0, particles - kParticlesPerCell);
}

// How far a wet cell's pressure is from the one that would balance its neighbours'. Walls and air hold zero.
__device__ inline float imbalance(const Tank* tank, int cell) {
  const float* pressure = tank->pressure + cell;
  const int column = cell % kColumns, row = cell / kColumns;
  const int open = (column > 1) + (column < kColumns - 2) + (row > 1) + (row < kRows - 2);
  return (pressure[-1] + pressure[1] + pressure[-kColumns] + pressure[kColumns] - tank->outflow[cell]) / open -
         *pressure;
}

// Over-relaxes the cells of one colour of a chessboard, with a thread for each.
__global__ void relax_pressure(Tank* tank, int colour) {
  constexpr float kOverRelaxation = 1.75f;
  const int pair = 2 * thread_index(), cell = pair + (pair / kColumns + colour) % 2;
  if (population(tank, cell) != 0) tank->pressure[cell] += kOverRelaxation * imbalance(tank, cell);
}

// Floats that are not negative order as their bits do, and a NaN above them all.
__global__ void find_residual(Tank* tank) {
  const int cell = thread_index();
  if (population(tank, cell) == 0) return;
  atomicMax(reinterpret_cast<unsigned*>(&tank->residual), __float_as_uint(fabsf(imbalance(tank, cell))));
}

__global__ void apply_pressure(Tank* tank) {
  const int cell = thread_index();
  if (is_wall(cell)) return;
  const float* pressure = tank->pressure + cell;
  if (!is_wall(cell - 1)) tank->corrected.u[cell] -= *pressure - pressure[-1];
  if (!is_wall(cell - kColumns)) tank->corrected.v[cell] -= *pressure - pressure[-kColumns];
}

__device__ inline float interpolate(const float* grid, float x, float y) {
  const float* corner = grid + int(y) * kColumns + int(x);
  const float across = x - int(x), up = y - int(y);
  return (corner[0] * (1 - across) + corner[1] * across) * (1 - up) +
         (corner[kColumns] * (1 - across) + corner[kColumns + 1] * across) * up;
}

__device__ inline float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

// Looks no nearer to a wall than the last row of faces, so that water slides along it.
__device__ inline float2 velocity_at(const Flow& flow, float x, float y) {
  return {interpolate(flow.u, x, clamp(y - 0.5f, 1, kRows - 2)),
          interpolate(flow.v, clamp(x - 0.5f, 1, kColumns - 2), y)};
}

// A particle takes the grid's velocity, and keeps most of its own difference from it.
__global__ void move_particles(Tank* tank) {
  constexpr float kKept = 0.9f, kMargin = 1.01f;
  const int i = thread_index();
  const Particle old = tank->sorted[i];
  const float2 before = velocity_at(tank->carried, old.x, old.y), after = velocity_at(tank->corrected, old.x, old.y);
  tank->particles[i] = {clamp(old.x + after.x, kMargin, kColumns - kMargin),
                        clamp(old.y + after.y, kMargin, kRows - kMargin), after.x + kKept * (old.u - before.x),
                        after.y + kKept * (old.v - before.y)};
}
