// A tank of water in two dimensions. Lengths are in cells of 2.5 cm and times in steps of 12 ms; y is up.
#pragma once

#include <vector>

constexpr int kColumns = 48, kRows = 32;  // the outermost cells are walls
constexpr int kCells = kColumns * kRows;
constexpr float kStepSeconds = 0.012f;
constexpr float kGravity = 9.81f * kStepSeconds * kStepSeconds / 0.025f;

constexpr int kDamColumns = 16, kDamRows = 20;
constexpr int kParticlesPerCell = 4;
constexpr int kParticles = kDamColumns * kDamRows * kParticlesPerCell;

struct alignas(16) Particle {
  float x, y;
  float u, v;  // its velocity
};
using Particles = std::vector<Particle>;

// A block of water at rest against the left wall.
inline Particles starting_water() {
  Particles particles;
  for (int row = 0; row < 2 * kDamRows; ++row) {
    for (int column = 0; column < 2 * kDamColumns; ++column) {
      particles.push_back({1.125f + 0.5f * float(column) + 0.25f * float(row % 2), 1.25f + 0.5f * float(row), 0, 0});
    }
  }
  return particles;
}
