#include "driver/touch_stream.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/global.h"
#include "base/log.h"

namespace cudart_lite_impl {
namespace {

// They last as long as their contexts, since freeing one would wait for all work there.
struct SpareWords {
  struct Word {
    ContextRef context;
    CUdeviceptr address = 0;
  };

  std::mutex mutex;
  std::vector<Word> all;

  cudaError_t find(const ContextRef& context, CUdeviceptr& address) {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find(all, context.id, [](const Word& word) { return word.context.id; });
    if (found != all.end()) {
      address = found->address;
      return cudaSuccess;
    }
    std::erase_if(all, [](const Word& word) { return !word.context.is_alive(); });
    all.reserve(all.size() + 1);
    const RelaxedCapture relaxed;
    TRY(cu::MemAlloc(&address, sizeof(uint32_t)));
    all.push_back({context, address});
    return cudaSuccess;
  }

  void release() {
    for (const Word& word : all) {
      if (word.context.is_alive()) clean_up("freeing a spare word", [&] { return cu::MemFree(word.address); });
    }
    all = std::vector<Word>();
  }
};

}  // namespace

cudaError_t prepare_touches(const ContextRef& context) {
  CUdeviceptr word = 0;
  return global<SpareWords>().find(context, word);
}

cudaError_t touch_stream(CUstream stream) {
  ContextRef context;
  CUdeviceptr word = 0;
  TRY(current_context(context));
  TRY(global<SpareWords>().find(context, word));
  return cu::MemsetD32Async(word, 0, 1, stream);
}

}  // namespace cudart_lite_impl
