#include "frames/stand_in.h"

#include "base/log.h"

namespace cudart_lite_impl {

StandIn::~StandIn() {
  if (!context_.is_alive()) return;
  if (stream_ != nullptr) clean_up("destroying a stream", [&] { return cu::StreamDestroy.unordered(stream_); });
  for (CUevent event : {before_, after_}) {
    if (event != nullptr) clean_up("destroying an event", [&] { return cu::EventDestroy(event); });
  }
}

cudaError_t StandIn::rejoin() {
  is_marked_ = false;
  if (has_work_) TRY(cu::StreamWaitEvent.unordered(CU_STREAM_PER_THREAD, after_, 0));
  has_work_ = false;
  return cudaSuccess;
}

cudaError_t StandIn::mark() {
  if (before_ == nullptr) TRY(cu::EventCreate(&before_, CU_EVENT_DISABLE_TIMING));
  TRY(read_traits(CU_STREAM_PER_THREAD, traits_));
  TRY(cu::EventRecord.unordered(before_, CU_STREAM_PER_THREAD));
  is_marked_ = true;
  return cudaSuccess;
}

cudaError_t StandIn::take_over(CUstream& stream) {
  if (!is_marked_) return fail(cudaErrorNotPermitted, "only its own thread can submit it");
  if (after_ == nullptr) TRY(cu::EventCreate(&after_, CU_EVENT_DISABLE_TIMING));
  if (stream_ != nullptr && traits_of_stream_ != traits_.hash) {
    TRY(cu::StreamDestroy.unordered(stream_));
    stream_ = nullptr;
  }
  // Like the real one, it is ordered with the legacy stream.
  if (stream_ == nullptr) TRY(cu::StreamCreateWithPriority(&stream_, CU_STREAM_DEFAULT, traits_.priority));
  traits_of_stream_ = traits_.hash;
  for (const CUlaunchAttribute& attribute : traits_.attributes) {
    TRY(cu::StreamSetAttribute.unordered(stream_, static_cast<CUstreamAttrID>(attribute.id),
                                         reinterpret_cast<const CUstreamAttrValue*>(&attribute.value)));
  }
  stream = stream_;
  return cu::StreamWaitEvent.unordered(stream_, before_, 0);
}

void StandIn::hand_back() {
  if (cu::EventRecord.unordered(after_, stream_) == cudaSuccess) {
    has_work_ = true;
  } else {
    clean_up("waiting for a frame's work", [&] { return cu::StreamSynchronize.unordered(stream_); });
  }
}

}  // namespace cudart_lite_impl
