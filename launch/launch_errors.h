// Says which kernel a launch failed for, and which limit it broke.
#pragma once

#include <string>

#include "launch/launch.h"

namespace cudart_lite_impl {

// As it was written in C++.
std::string kernel_name(const Target& target);

// Notes the sentence, and returns the error as libcudart gives it.
COLD cudaError_t explain_launch_error(cudaError_t error, const Launch& launch, Target target);

}  // namespace cudart_lite_impl
