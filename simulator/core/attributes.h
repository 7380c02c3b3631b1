// A kernel's attributes, and how many of its blocks fit on a multiprocessor.
#pragma once

#include <cuda.h>

#include <cstddef>

#include "simulator/core/module.h"

namespace cudart_lite_impl::sim {

inline constexpr size_t kSharedAllocationUnit = 128;

int get_attribute(const ptx::Kernel& code, const ptx::Module& image, const FunctionAttributes& set,
                  CUfunction_attribute attribute);
// A function has its kernel's attributes until it is given its own.
int get_attribute(const Function& function, CUfunction_attribute attribute);
void set_attribute(const ptx::Kernel& code, FunctionAttributes& set, CUfunction_attribute attribute, int value);

int blocks_per_multiprocessor(const Function& function, int block_size, size_t dynamic_shared_bytes);

}  // namespace cudart_lite_impl::sim
