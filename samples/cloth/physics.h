// Position-based cloth: what happens to one particle or one link in a substep. Units are metres and seconds; y is up.
#pragma once

#include <vector>

#include "../common/vec3.h"

constexpr int kSide = 28;  // particles along an edge
constexpr int kParticles = kSide * kSide;
constexpr float kSpacing = 1.7f / (kSide - 1);
constexpr int kSubsteps = 20;
constexpr float kSubstepTime = 0.003f;

struct Weather {
  Vec3 gravity;
  Vec3 wind;
  float drag;  // the rate at which cloth takes on the wind's speed
};

struct Particle {
  Vec3 position;
  Vec3 previous;  // a substep ago
};
using Particles = std::vector<Particle>;

// The ground below a point.
struct Ground {
  Vec3 normal;
  float height;
};

// Links from each particle to the one `across` and `down` from it. Taking only even or only odd columns (rows, for
// links that go down) leaves no particle in two links, so the links of a batch can be solved at the same time.
struct Batch {
  int across, down, parity;
  float rest_length, stiffness;
};
constexpr float kDiagonal = 1.41421356f * kSpacing;
constexpr Batch kBatches[] = {{1, 0, 0, kSpacing, 1},      {1, 0, 1, kSpacing, 1},     {0, 1, 0, kSpacing, 1},
                              {0, 1, 1, kSpacing, 1},      {1, 1, 0, kDiagonal, 0.1f}, {1, 1, 1, kDiagonal, 0.1f},
                              {-1, 1, 0, kDiagonal, 0.1f}, {-1, 1, 1, kDiagonal, 0.1f}};
constexpr int kKernelsPerStep = kSubsteps * (2 + sizeof kBatches / sizeof(Batch));

HOST_DEVICE void fly(Particle& particle, const Weather& weather) {
  const Vec3 velocity = (particle.position - particle.previous) * (1 / kSubstepTime);
  const Vec3 acceleration = weather.gravity + (weather.wind - velocity) * weather.drag;
  particle.previous = particle.position;
  particle.position = particle.position + (velocity + acceleration * kSubstepTime) * kSubstepTime;
}

// Moves the ends of one link towards its rest length. `along` is below kSide, and `pair` below kSide / 2.
HOST_DEVICE void relax(Particle* particles, Batch batch, int along, int pair) {
  const int alternate = 2 * pair + batch.parity;
  const int column = batch.down ? along : alternate, row = batch.down ? alternate : along;
  if (unsigned(column + batch.across) >= kSide || row + batch.down >= kSide) return;
  Particle* first = particles + row * kSide + column;
  Particle* second = first + batch.down * kSide + batch.across;
  const Vec3 a = first->position, b = second->position;
  const Vec3 pull = (b - a) * (0.5f * batch.stiffness * (1 - batch.rest_length / length(b - a)));
  first->position = a + pull;
  second->position = b - pull;
}

// Pushes a particle out of the ground, with Coulomb friction.
HOST_DEVICE void collide(Particle& particle, Ground ground) {
  constexpr float kThickness = 0.02f, kFriction = 0.9f;
  const float depth = kThickness + (ground.height - particle.position.y) * ground.normal.y;
  if (depth <= 0) return;
  const Vec3 moved = particle.position - particle.previous;
  const Vec3 slide = moved - ground.normal * dot(moved, ground.normal);
  const float held = fminf(1, kFriction * depth / (length(slide) + 1e-9f));
  particle.position = particle.position + ground.normal * depth - slide * held;
}

// A flat square above the hill, at rest.
inline Particles starting_cloth() {
  Particles particles;
  for (int i = 0; i < kParticles; ++i) {
    const int column = i % kSide, row = i / kSide;
    const Vec3 position = {(column - (kSide - 1) / 2.f) * kSpacing, 0.95f, (row - (kSide - 1) / 2.f) * kSpacing};
    particles.push_back({position, position});
  }
  return particles;
}
