// Where a direction meets a cubemap.
#pragma once

#include <array>

namespace cudart_lite_impl::ptx {

struct CubePoint {
  int face;    // +x, -x, +y, -y, +z, -z
  float s, t;  // from 0 to 1 across the face
};

CubePoint project_on_cube(const std::array<float, 3>& direction);
// The inverse. Coordinates beyond the face give a direction that meets its neighbour.
std::array<float, 3> direction_of(CubePoint point);

}  // namespace cudart_lite_impl::ptx
