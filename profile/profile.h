// The profile that is being taken: work whose events have yet to be read, and the report that it then goes into.
#pragma once

#include <list>
#include <optional>

#include "base/global.h"
#include "base/log.h"
#include "profile/stopwatch.h"
#include "profile/timing_report.h"

namespace cudart_lite_impl {

// Kernels and copies that went to a stream together. With one lap for them all, they share its time evenly.
struct TimedWork {
  std::shared_ptr<Laps> laps;
  std::vector<TimingReport::Label> parts;
  uint64_t piece = 0;  // 0 for a launch that no frame has recorded
  TimingReport::Label piece_label = 0;
};

// Callers hold `mutex`. It never waits for the GPU, and leaves frames alone.
class Profile {
 public:
  std::mutex mutex;
  TimingReport report;

  void restart();
  void stop();
  void release();
  Nanoseconds now() const { return since_start(std::chrono::steady_clock::now()); }
  Nanoseconds since_start(std::chrono::steady_clock::time_point time) const;
  // When it was stopped, or else now.
  Nanoseconds end() const { return stopped_ ? *stopped_ : now(); }

  // A stream's work must come in its order.
  void add(TimedWork work);
  // The laps that have yet to be read: those of one context, or of all if that is null.
  std::vector<std::shared_ptr<Laps>> unread_laps(CUcontext context) const;
  // Puts the work that has finished into the report.
  void collect();

  // A frame's pieces know their kernels by function, so launches say whose each one is.
  void note_scene(CUfunction function, cudartLiteScene_t scene, const std::string& name);
  // `identity` is never another kernel's. `name()` is called once for each.
  template <class Name>
  TimingReport::Label kernel_label(CUfunction function, uint64_t identity, Name name) {
    const SceneName& scene = scene_of(function);
    const TimingReport::TrackKey key{identity, reinterpret_cast<uintptr_t>(scene.handle)};
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
    const TimingReport::Label label = report.kernel_label(scene.handle, scene.name, name());
    return kernels_[key] = label;
  }

 private:
  struct SceneName {
    cudartLiteScene_t handle = nullptr;
    std::string name = "default";
  };

  struct Timeline {
    std::list<TimedWork> unread;
    // Events tell only the time between them, so these say when the first event of some laps ran.
    std::shared_ptr<Laps> origin;
    Nanoseconds origin_time = 0;
  };

  const SceneName& scene_of(CUfunction function) { return scenes_[function]; }
  void collect(Timeline& timeline);
  cudaError_t find_start(Timeline& timeline, const std::shared_ptr<Laps>& laps, Nanoseconds& start) const;
  cudaError_t read(Timeline& timeline, const TimedWork& work);
  TimingReport::Track track_of(const Laps& laps, TimingReport::TrackKind kind);
  void draw(const TimedWork& work, std::vector<Nanoseconds>& times);

  std::chrono::steady_clock::time_point started_;
  std::optional<Nanoseconds> stopped_;
  std::map<ContextId, Timeline> timelines_;
  std::map<CUfunction, SceneName> scenes_;
  std::map<TimingReport::TrackKey, TimingReport::Label> kernels_;
};

// Calls `edit(profile)` under its lock. The work that is being profiled must go on if that runs out of memory.
template <class Edit>
void edit_profile(Edit edit) {
  try {
    Profile& profile = global<Profile>();
    const std::lock_guard lock(profile.mutex);
    edit(profile);
  } catch (const std::bad_alloc&) {
    log_if_failed(cudaErrorMemoryAllocation, "adding to the profile");
  }
}

}  // namespace cudart_lite_impl
