#include "frames/lane_table.h"

namespace cudart_lite_impl {
namespace {

// Streams whose graphs are kept between frames.
constexpr size_t kMaxIdleLanes = 256;

}  // namespace

// Asking a stream under capture for its flags would invalidate the capture.
bool meets_legacy(CUstream stream) {
  if (is_default_stream(stream)) return true;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (cu::StreamIsCapturing(stream, &status) != cudaSuccess || status != CU_STREAM_CAPTURE_STATUS_NONE) return true;
  unsigned flags = 0;
  return cu::StreamGetFlags(stream, &flags) != cudaSuccess || (flags & CU_STREAM_NON_BLOCKING) == 0;
}

const SharedLane& LaneTable::open_lane(CUstream stream, const ContextRef& context,
                                       const std::shared_ptr<SharedFrame>& frame) {
  idle.reserve(kMaxIdleLanes);  // so that closing cannot fail
  const auto known = std::find_if(idle.rbegin(), idle.rend(), [&](const SharedLane& lane) {
    return lane->is_for(stream) && lane->context().id == context.id;
  });
  const SharedLane& lane =
      open.emplace(key_of(stream, context.id), known != idle.rend() ? *known : std::make_shared<Lane>(stream, context))
          .first->second;
  if (known != idle.rend()) idle.erase(std::next(known).base());
  lane->is_shared = frame != nullptr;
  lane->meets_legacy = meets_legacy(stream);
  lane->open(frame, frame == nullptr && own_lanes == nullptr && own_lane_count != 0);
  if (frame == nullptr) ++own_lane_count;
  if (stream == CU_STREAM_LEGACY) ++legacy_lane_count;
  return lane;
}

const std::shared_ptr<SharedFrame>& LaneTable::frame_for(const ContextRef& context) {
  const auto found = std::ranges::find(kept, context.id, [](const auto& each) { return each->context().id; });
  if (found != kept.end()) return *found;
  std::erase_if(kept, [](const auto& each) { return !each->context().is_alive(); });
  return kept.emplace_back(std::make_shared<SharedFrame>(context));
}

SharedLane LaneTable::retire(const LaneKey& key) {
  SharedLane dropped;
  if (idle.size() == kMaxIdleLanes) {
    dropped = std::move(idle.front());
    idle.erase(idle.begin());
  }
  const auto found = open.find(key);
  if (found->second->stream() == CU_STREAM_LEGACY) --legacy_lane_count;
  if (!found->second->is_shared) --own_lane_count;
  idle.push_back(std::move(found->second));
  open.erase(found);
  return dropped;
}

}  // namespace cudart_lite_impl
