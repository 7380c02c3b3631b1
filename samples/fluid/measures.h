// Quantities that physics puts bounds on.
#pragma once

#include <algorithm>
#include <set>
#include <utility>

#include "tank.h"

// Kinetic, and potential above the floor.
inline double energy(const Particles& particles) {
  double sum = 0;
  for (const Particle& each : particles) sum += (each.u * each.u + each.v * each.v) / 2 + kGravity * (each.y - 1);
  return sum;
}

// The number of wet cells.
inline double volume(const Particles& particles) {
  std::set<std::pair<int, int>> cells;
  for (const Particle& each : particles) cells.emplace(int(each.x), int(each.y));
  return double(cells.size());
}

// How far to the right the water has come.
inline float front(const Particles& particles) { return std::ranges::max(particles, {}, &Particle::x).x; }
