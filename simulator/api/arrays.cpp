// Arrays, and the 3D copies that reach them.
#include <cstring>

#include "simulator/core/array.h"
#include "simulator/core/capture.h"
#include "simulator/core/copy.h"
#include "simulator/core/entry.h"

namespace cudart_lite_impl::sim {
namespace {

void array_3d_create(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  Context& context = current_context();
  CUarray& result = required(array);
  forbid_unsafe_call();
  result = create_array(context, required(descriptor)).as<CUarray>();
}

void array_2d_create(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  const auto& [width, height, format, channels] = required(descriptor);
  const CUDA_ARRAY3D_DESCRIPTOR whole = {width, height, 0, format, channels, 0};
  array_3d_create(array, &whole);
}

void array_3d_get_descriptor(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  const Array& found = get<Array>(array);
  required(descriptor) = found.descriptor;
}

void array_2d_get_descriptor(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray array) {
  current_context();
  const CUDA_ARRAY3D_DESCRIPTOR& whole = get<Array>(array).descriptor;
  require(whole.Depth == 0);
  required(descriptor) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
}

void array_destroy(CUarray array) {
  auto& found = get<Array>(array);
  forbid_unsafe_call();
  if (!found.is_part) wait_and_destroy(found);
}

void array_get_plane(CUarray* plane, CUarray array, unsigned index) {
  const Array& frame = get<Array>(array);
  require(index < frame.planes.size());
  required(plane) = frame.planes[index]->as<CUarray>();
}

void mipmap_create(CUmipmappedArray* mipmap, const CUDA_ARRAY3D_DESCRIPTOR* descriptor, unsigned levels) {
  Context& context = current_context();
  CUmipmappedArray& result = required(mipmap);
  forbid_unsafe_call();
  result = create_mipmap(context, required(descriptor), levels).as<CUmipmappedArray>();
}

void mipmap_get_level(CUarray* level, CUmipmappedArray mipmap, unsigned index) {
  const Mipmap& found = get<Mipmap>(mipmap);
  require(index < found.levels.size());
  required(level) = found.levels[index]->as<CUarray>();
}

void mipmap_destroy(CUmipmappedArray mipmap) {
  auto& found = get<Mipmap>(mipmap);
  forbid_unsafe_call();
  wait_and_destroy(found);
}

// The driver's answer for an array that is neither sparse nor deferred, and there is no other kind here.
template <class... Arguments>
void ask_about_sparse_array(Arguments... /*arguments*/) {
  current_context();
  fail(CUDA_ERROR_INVALID_VALUE);
}

template <Blocking kBlocking = Blocking::kNo>
void copy_3d_async(const CUDA_MEMCPY3D* copy, CUstream handle) {
  Stream& stream = get_stream(handle);
  submit_copy(stream, make_copy(required(copy)), kBlocking);
}

void copy_3d(const CUDA_MEMCPY3D* copy) { copy_3d_async<Blocking::kYes>(copy, nullptr); }

CUDA_MEMCPY3D without_contexts(const CUDA_MEMCPY3D_PEER& peer) {
  get_context(peer.srcContext);
  get_context(peer.dstContext);
  CUDA_MEMCPY3D copy;
  static_assert(sizeof copy == sizeof peer);
  std::memcpy(&copy, &peer, sizeof copy);
  copy.reserved0 = copy.reserved1 = nullptr;
  return copy;
}

void copy_3d_peer_async(const CUDA_MEMCPY3D_PEER* peer, CUstream handle) {
  const CUDA_MEMCPY3D copy = without_contexts(required(peer));
  copy_3d_async(&copy, handle);
}

// It is ordered against the work of all three contexts.
void copy_3d_peer(const CUDA_MEMCPY3D_PEER* peer) {
  const CUDA_MEMCPY3D copy = without_contexts(required(peer));
  Stream& stream = get_stream(nullptr);
  forbid_capture(stream);
  for (CUcontext side : {peer->srcContext, peer->dstContext}) synchronize(get_context(side));
  copy_3d(&copy);
  synchronize(stream);
}

}  // namespace

EXPORT(cuArrayCreate, 3020, "_v2", array_2d_create);
EXPORT(cuArray3DCreate, 3020, "_v2", array_3d_create);
EXPORT(cuArrayGetDescriptor, 3020, "_v2", array_2d_get_descriptor);
EXPORT(cuArray3DGetDescriptor, 3020, "_v2", array_3d_get_descriptor);
EXPORT(cuArrayDestroy, 2000, "", array_destroy);
EXPORT(cuArrayGetPlane, 11020, "", array_get_plane);
EXPORT(cuArrayGetSparseProperties, 11010, "", ask_about_sparse_array);
EXPORT(cuArrayGetMemoryRequirements, 11060, "", ask_about_sparse_array);
EXPORT(cuMipmappedArrayCreate, 5000, "", mipmap_create);
EXPORT(cuMipmappedArrayGetLevel, 5000, "", mipmap_get_level);
EXPORT(cuMipmappedArrayDestroy, 5000, "", mipmap_destroy);
EXPORT(cuMipmappedArrayGetSparseProperties, 11010, "", ask_about_sparse_array);
EXPORT(cuMipmappedArrayGetMemoryRequirements, 11060, "", ask_about_sparse_array);
EXPORT_PTDS(cuMemcpy3D, 3020, "_v2", copy_3d);
EXPORT_PTSZ(cuMemcpy3DAsync, 3020, "_v2", copy_3d_async);
EXPORT_PTDS(cuMemcpy3DPeer, 4000, "", copy_3d_peer);
EXPORT_PTSZ(cuMemcpy3DPeerAsync, 4000, "", copy_3d_peer_async);

}  // namespace cudart_lite_impl::sim
