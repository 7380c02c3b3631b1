#include "cudart_lite/egl_frames.h"

#include <algorithm>

#include "driver/known_values.h"
#include "textures/format.h"

namespace cudart_lite_impl {
namespace {

// Values of CUeglColorFormat, which cudaEglColorFormat shares. Those with 420 or 422 in their names:
constexpr uint8_t kChroma420[] = {0,  1,  21, 23, 25, 35, 38, 41, 44,  67,  83,  84,
                                  85, 86, 87, 88, 89, 90, 91, 92, 106, 107, 110, 111};
constexpr uint8_t kChroma422[] = {2, 3, 20, 34, 37, 40, 43, 66, 93, 94, 95};
// The three-channel formats RGB, BGR, YUV_ER and YUV, which the runtime has no names for.
constexpr uint8_t kDriverOnlyColours[] = {4, 5, 30, 103};

bool is_among(unsigned colour_format, const auto& formats) { return std::ranges::count(formats, colour_format) != 0; }

cudaError_t check_egl_frame(unsigned type, unsigned plane_count, unsigned colour_format) {
  if (type != kEglFrameOfArrays && type != kEglFrameOfPitchedMemory) {
    return fail(cudaErrorInvalidValue, "%u is not a cudaEglFrameType", type);
  }
  if (plane_count > kMaxEglPlanes) return fail(cudaErrorInvalidValue, "a frame cannot have %u planes", plane_count);
  if (is_among(colour_format, kDriverOnlyColours)) {
    return fail(cudaErrorInvalidValue, "%u is not a cudaEglColorFormat", colour_format);
  }
  return cudaSuccess;
}

// Planes after the first hold chroma, both components together if there is only one such plane.
cudaError_t describe_plane(const DriverEglFrame& frame, unsigned index, EglPlane& plane) {
  const bool is_chroma = index > 0;
  const bool half_height = is_chroma && is_among(frame.colour_format, kChroma420);
  const bool half_width = half_height || (is_chroma && is_among(frame.colour_format, kChroma422));
  Format format{};
  TRY(find_format(frame.element_format, is_chroma && frame.plane_count == 2 ? 2 : frame.channels, format));
  plane.width = half_width ? frame.width / 2 : frame.width;
  plane.height = half_height ? frame.height / 2 : frame.height;
  plane.depth = frame.depth;
  plane.pitch = half_width ? frame.pitch / 2 : frame.pitch;
  plane.channels = frame.channels;
  plane.format = format.descriptor();
  return cudaSuccess;
}

}  // namespace

cudaError_t to_driver_frame(const EglFrame& frame, DriverEglFrame& result) {
  const EglPlane& first = frame.planes[0];
  Format format{};
  TRY(check_egl_frame(frame.type, frame.plane_count, frame.colour_format));
  TRY(check_enum(frame.colour_format, 0x74, "eglColorFormat"));
  TRY(find_format(&first.format, format));
  result = {{},         first.width,         first.height, first.depth, first.pitch, frame.plane_count, first.channels,
            frame.type, frame.colour_format, format.driver};
  for (unsigned i = 0; i < frame.plane_count; ++i) {
    result.planes[i] = frame.type == kEglFrameOfArrays ? frame.arrays[i] : frame.pitched[i].ptr;
  }
  return cudaSuccess;
}

cudaError_t to_runtime_frame(const DriverEglFrame& frame, EglFrame& result) {
  TRY(check_egl_frame(frame.type, frame.plane_count, frame.colour_format));
  result = {{}, {}, frame.plane_count, frame.type, frame.colour_format};
  for (unsigned i = 0; i < frame.plane_count; ++i) {
    EglPlane& plane = result.planes[i];
    TRY(describe_plane(frame, i, plane));
    if (frame.type == kEglFrameOfArrays) {
      result.arrays[i] = static_cast<cudaArray_t>(frame.planes[i]);
    } else {
      result.pitched[i] = {frame.planes[i], plane.pitch, plane.width, plane.height};
    }
  }
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
