// The name and message of each error code. They need no driver.
#pragma once

#include <cuda_runtime_api.h>

namespace cudart_lite_impl {

const char* error_name(cudaError_t error);
const char* error_message(cudaError_t error);

}  // namespace cudart_lite_impl
