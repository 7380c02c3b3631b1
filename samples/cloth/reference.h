// The solver's step on the CPU, to check the device's against.
#pragma once

#include "terrain.h"

// What a texture with linear filtering and clamped coordinates gives. A GPU rounds the position to 1/256 of a texel.
inline Ground ground_below(const std::vector<float4>& terrain, Vec3 point) {
  auto texel = [](float at) {
    return std::round(256 * std::clamp((at / kTerrainSize + 0.5f) * kTerrainSide - 0.5f, 0.f, kTerrainSide - 1.f)) /
           256;
  };
  const float x = texel(point.x), z = texel(point.z);
  const int left = std::min(int(x), kTerrainSide - 2), top = std::min(int(z), kTerrainSide - 2);
  Ground ground = {};
  for (int row : {top, top + 1}) {
    for (int column : {left, left + 1}) {
      const float4 value = terrain[row * kTerrainSide + column];
      const float weight = (1 - std::abs(x - column)) * (1 - std::abs(z - row));
      ground = {ground.normal + Vec3{value.x, value.y, value.z} * weight, ground.height + value.w * weight};
    }
  }
  return ground;
}

inline Particles reference_step(Particles particles, const Weather& weather, const std::vector<float4>& terrain) {
  for (int substep = 0; substep < kSubsteps; ++substep) {
    for (Particle& particle : particles) fly(particle, weather);
    for (const Batch& batch : kBatches) {
      for (int i = 0; i < kParticles / 2; ++i) relax(particles.data(), batch, i % kSide, i / kSide);
    }
    for (Particle& particle : particles) collide(particle, ground_below(terrain, particle.position));
  }
  return particles;
}

// The root mean square of the distances between two cloths' particles. It is NaN if either cloth has one.
inline float distance(const Particles& a, const Particles& b) {
  float sum = 0;
  for (int i = 0; i < kParticles; ++i) sum += dot(a[i].position - b[i].position, a[i].position - b[i].position);
  return std::sqrt(sum / kParticles);
}
