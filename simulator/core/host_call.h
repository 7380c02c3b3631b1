// Host functions and stream callbacks as operations.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>

#include "simulator/core/operation.h"

namespace cudart_lite_impl::sim {

// Runs the user's function on a thread of its own, where it may block and may not call the driver.
class HostOperation : public Operation {
 public:
  explicit HostOperation(const CUDA_HOST_NODE_PARAMS& host_function) : parameters(host_function) {}
  bool run(Context& context) override;
  // Once it has started it must be waited for.
  bool runs_after_fault() const override { return finished_ != nullptr; }

  CUDA_HOST_NODE_PARAMS parameters;

 protected:
  // What the thread runs, given the context's sticky error.
  virtual std::function<void()> bind(CUresult status) const;

 private:
  std::shared_ptr<bool> finished_;  // set while it runs
};

// Unlike a host function, a callback is also called after a fault, and is told of it.
class CallbackOperation : public HostOperation {
 public:
  CallbackOperation(CUstreamCallback callback, CUstream stream, void* data)
      : HostOperation({nullptr, data}), callback_(callback), stream_(stream) {}
  bool runs_after_fault() const override { return true; }

 private:
  std::function<void()> bind(CUresult status) const override;

  CUstreamCallback callback_;
  CUstream stream_;
};

}  // namespace cudart_lite_impl::sim
