// What the simulator refuses to go past. docs/simulator.md lists these.
#pragma once

#include <cstdint>

namespace cudart_lite_impl::ptx {

inline constexpr unsigned kMaxNesting = 256;  // of blocks, operands, expressions and initialisers
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 36;
inline constexpr uint64_t kMaxAlignment = uint64_t{1} << 16;
inline constexpr uint64_t kMaxParameterBytes = 32764;
inline constexpr uint64_t kMaxStaticSharedBytes = 228 * 1024;
inline constexpr uint64_t kMaxStackBytes = 512 * 1024;  // of one thread
inline constexpr unsigned kMaxCallDepth = 4096;

}  // namespace cudart_lite_impl::ptx
