// A copy of one scene's variables and memory. Thread-safe.
#pragma once

#include "snapshots/contents.h"

namespace cudart_lite_impl {

class Snapshot {
 public:
  // Everything that can be refused comes before the first copy, and leaves the snapshot as it was.
  cudaError_t save(const SceneOnStream& place);
  cudaError_t restore(const SceneOnStream& place);
  size_t size();
  // After an error it may be tried again.
  cudaError_t clear();

 private:
  cudaError_t save_in(Storage& storage, const SceneOnStream& place);

  std::mutex mutex_;
  std::unique_ptr<Storage> storage_;
  Contents saved_;
  Contents next_;                      // what a save prepares
  std::vector<CountedMemory> living_;  // what a restore checks against
  bool is_whole_ = false;
};

}  // namespace cudart_lite_impl
