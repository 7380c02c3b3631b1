#include "simulator/ptx/texture/cube.h"

#include <cmath>

namespace cudart_lite_impl::ptx {
namespace {

// The axes along which a face's s and t grow.
struct FaceAxes {
  int s_axis;
  float s_sign;
  int t_axis;
  float t_sign;
};
constexpr FaceAxes kFaceAxes[] = {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1},
                                  {0, 1, 2, -1},  {0, 1, 1, -1}, {0, -1, 1, -1}};

}  // namespace

CubePoint project_on_cube(const std::array<float, 3>& direction) {
  int major = 2;  // a tie goes to z, then to y
  for (const int axis : {1, 0}) {
    if (std::abs(direction[axis]) > std::abs(direction[major])) major = axis;
  }
  const int face = 2 * major + (direction[major] < 0 ? 1 : 0);
  const FaceAxes& axes = kFaceAxes[face];
  const auto across = [&](int axis, float sign) {
    const float ratio = sign * direction[axis] * (1 / std::abs(direction[major]));
    return std::isnan(ratio) ? 0.5F : ratio / 2 + 0.5F;
  };
  return {face, across(axes.s_axis, axes.s_sign), across(axes.t_axis, axes.t_sign)};
}

std::array<float, 3> direction_of(CubePoint point) {
  const FaceAxes& axes = kFaceAxes[point.face];
  std::array<float, 3> direction = {};
  direction[point.face / 2] = point.face % 2 == 0 ? 1 : -1;
  direction[axes.s_axis] = axes.s_sign * (2 * point.s - 1);
  direction[axes.t_axis] = axes.t_sign * (2 * point.t - 1);
  return direction;
}

}  // namespace cudart_lite_impl::ptx
