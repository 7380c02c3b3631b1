// A kernel's fault shows in some later call, so its message lists the latest launches.
#pragma once

#include "scene/current.h"

namespace cudart_lite_impl {

ALWAYS_INLINE void note_launch(LaunchHistory& history, const void* key) {
  const uint32_t count = history.count.load(std::memory_order_relaxed);
  LaunchHistory::Entry& entry = history.entries[count % LaunchHistory::kLength];
  entry.key.store(key, std::memory_order_relaxed);
  entry.scene_switch.store(scene_switches.load(std::memory_order_relaxed), std::memory_order_relaxed);
  history.count.store(count + 1, std::memory_order_relaxed);
}

// A FaultExplainer.
bool explain_fault();

}  // namespace cudart_lite_impl
