// A call of the driver API as the host has made it, with the host's own arguments.
#pragma once

#include "driver/types.h"

namespace cudart_lite_impl {

class HostCall {
 public:
  // `call` must outlive this.
  template <class Call>
  explicit HostCall(const Call& call)
      : run_([](const void* closure) { return (*static_cast<const Call*>(closure))(); }), closure_(&call) {}

  // Gives the driver's own result, and notes no sentence. The two APIs number their errors alike.
  cudaError_t operator()() const { return result_ = static_cast<cudaError_t>(run_(closure_)); }
  // cudaSuccess until it has been made.
  cudaError_t result() const { return result_; }

 private:
  CUresult (*run_)(const void* closure);
  const void* closure_;
  mutable cudaError_t result_ = cudaSuccess;
};

}  // namespace cudart_lite_impl
