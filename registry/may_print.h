// Whether an image's kernels may call printf.
#pragma once

namespace cudart_lite_impl {

// False only for a fatbin whose kernels surely never do. It reads all code that is not compressed, and there must be
// such code for each of the fatbin's architectures. Device-linked code may print.
bool may_print(const void* code);

}  // namespace cudart_lite_impl
