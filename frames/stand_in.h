// No thread can name another's cudaStreamPerThread. So a thread that must submit such a frame does it on a stream that
// events tie to the real one on both sides: it follows what was there before, and is followed by whatever comes next.
#pragma once

#include "driver/context.h"
#include "frames/stream_traits.h"

namespace cudart_lite_impl {

// The context must be current in every call.
class StandIn {
 public:
  explicit StandIn(const ContextRef& context) : context_(context) {}
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  // On the stream's own thread. rejoin() comes before anything is added to the real stream, and mark() after that and
  // before work is left recorded.
  cudaError_t rejoin();
  cudaError_t mark();
  void forget_mark() { is_marked_ = false; }
  bool needs_rejoin() const { return has_work_; }
  bool is_marked() const { return is_marked_; }

  // On another thread, around its submission.
  cudaError_t take_over(CUstream& stream);
  void hand_back();
  const StreamTraits& traits() const { return traits_; }

 private:
  const ContextRef context_;
  CUstream stream_ = nullptr;
  CUevent before_ = nullptr;
  CUevent after_ = nullptr;
  StreamTraits traits_;
  uint64_t traits_of_stream_ = 0;
  bool is_marked_ = false;
  bool has_work_ = false;
};

}  // namespace cudart_lite_impl
