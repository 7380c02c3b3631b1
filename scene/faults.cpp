#include "scene/faults.h"

#include <algorithm>

#include "base/os.h"
#include "scene/table.h"

namespace cudart_lite_impl {
namespace {

struct PastLaunch {
  std::shared_ptr<Scene> scene;
  const void* key;
  uint64_t scene_switch;
};

// In all scenes of the context, the latest first.
std::vector<PastLaunch> latest_launches(ContextId context) {
  std::vector<PastLaunch> launches;
  for (auto scene = scene_after(nullptr); scene; scene = scene_after(scene.get())) {
    scene->visit_instance(context, [&](const Instance& instance) {
      const uint32_t count = instance.history.count;
      for (uint32_t age = 1; age <= LaunchHistory::kLength; ++age) {
        const LaunchHistory::Entry& entry = instance.history.entries[(count - age) % LaunchHistory::kLength];
        if (entry.key == nullptr) break;
        const auto place =
            std::ranges::upper_bound(launches, entry.scene_switch.load(), std::greater(), &PastLaunch::scene_switch);
        launches.insert(place, {scene, entry.key, entry.scene_switch});
        if (launches.size() > LaunchHistory::kLength) launches.pop_back();
      }
    });
  }
  return launches;
}

void list_launches(ContextId context) {
  const char* separator = "; the latest launches, newest first: ";
  for (const PastLaunch& launch : latest_launches(context)) {
    Symbol symbol{};
    const Source source = launch.scene->source_of(launch.key, symbol);
    extend_sentence("%s%.120s", separator, source ? os::demangle(symbol.name).c_str() : "an unloaded kernel");
    if (!launch.scene->is_default()) extend_sentence(" in scene \"%s\"", launch.scene->name());
    separator = "; ";
  }
}

}  // namespace

bool explain_fault() {
  static std::atomic<ContextId> last_reported{kNoContext};
  const ContextId context = last_usable_context();
  try {
    list_launches(context);
  } catch (const std::exception&) {
    extend_sentence("; there is no memory to list the latest launches");
  }
  return last_reported.exchange(context) != context;
}

}  // namespace cudart_lite_impl
