// The height field that the cloth lands on.
#pragma once

#include <algorithm>
#include <vector>

#include "physics.h"

constexpr int kTerrainSide = 160;     // texels along an edge
constexpr float kTerrainSize = 2.6f;  // a square, centred on the origin

// The x or z of the centre of a column or row of texels.
inline float texel_centre(int index) { return ((index + 0.5f) / kTerrainSide - 0.5f) * kTerrainSize; }

// A steep hill among low ones.
inline float terrain_height(float x, float z) {
  auto hill = [&](float centre_x, float centre_z, float radius, float height, float steepness) {
    return height * std::exp(-std::pow(std::hypot(x - centre_x, z - centre_z) / radius, steepness));
  };
  return hill(0, 0, 0.42f, 0.72f, 3.5f) + hill(-0.85f, 0.7f, 0.3f, 0.17f, 2) + hill(0.5f, -0.9f, 0.35f, 0.24f, 2) +
         0.025f * std::sin(4 * x + 1) * std::cos(3 * z);
}

// Each texel holds the ground's normal in x, y and z, and its height in w.
inline std::vector<float4> make_terrain() {
  constexpr float kStep = 0.005f;
  std::vector<float4> texels;
  for (int i = 0; i < kTerrainSide * kTerrainSide; ++i) {
    const float x = texel_centre(i % kTerrainSide), z = texel_centre(i / kTerrainSide);
    const Vec3 normal = unit({terrain_height(x - kStep, z) - terrain_height(x + kStep, z), 2 * kStep,
                              terrain_height(x, z - kStep) - terrain_height(x, z + kStep)});
    texels.push_back({normal.x, normal.y, normal.z, terrain_height(x, z)});
  }
  return texels;
}
