// What has been timed, and the two ways of writing it down. It calls no driver.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "cudart_lite/cudart_lite.h"

namespace cudart_lite_impl {

// Since the profile began.
using Nanoseconds = int64_t;

class TimingReport {
 public:
  // What an event is called, and the row that it is drawn in.
  using Label = uint32_t;
  using Track = uint32_t;

  enum class TrackKind : uint8_t { kStream, kPieces, kThread, kFrames };
  using TrackKey = std::array<uint64_t, 4>;  // the kind, and whatever tells its tracks apart

  // Where a span comes from.
  struct Origin {
    uint64_t piece = 0;     // 0 outside frames
    bool is_share = false;  // of its graph's time, and so not measured by itself
  };

  // A kernel in a scene, which is a row of the table too.
  Label kernel_label(cudartLiteScene_t scene, const std::string& scene_name, const std::string& kernel);
  // Anything else. `arguments` are the members of a JSON object: at least one, for what is part of a piece.
  Label label(const std::string& name, const std::string& arguments);
  bool is_kernel(Label label) const { return labels_[label].is_kernel; }

  // The name counts only for a new one.
  Track track(TrackKind kind, const std::array<uint64_t, 3>& identity, const char* name);
  // Spans on one track must come in order, and start no sooner than this.
  Nanoseconds end_of(Track track) const { return tracks_[track].end; }
  void advance(Track track, Nanoseconds end) { tracks_[track].end = end; }

  void add_kernel(Label label, Track track, Nanoseconds start, Nanoseconds end, Origin origin);
  // These spans nest. A full trace begins no more, and an end with no span open is ignored.
  bool begin_span(Label label, Track track, Nanoseconds time, Origin origin);
  void end_span(Track track, Nanoseconds time);
  void add_mark(Label label, Track track, Nanoseconds time);

  void write_table(FILE* file) const;
  // Spans that are still open end at `end`.
  void write_trace(FILE* file, Nanoseconds end) const;

 private:
  // A trace holds this many launches, and about as many other events. The table counts all launches.
  static constexpr size_t kMostEvents = 1'000'000;

  struct LabelData {
    std::string name;
    std::string detail;  // a kernel's scene, or else the arguments
    bool is_kernel = false;
    uint64_t launches = 0;
    Nanoseconds total = 0;
  };

  struct TrackData {
    std::string name;
    uint32_t process = 0;
    uint32_t open_spans = 0;
    Nanoseconds end = 0;
  };

  struct Event {
    char phase;  // as the Trace Event Format has it
    Label label;
    Track track;
    Nanoseconds time;
    Nanoseconds duration;
    Origin origin;
  };

  Label find_or_add(const std::string& key, const LabelData& label);
  bool is_full() const { return events_.size() - traced_launches_ >= kMostEvents; }
  void write_start(FILE* file, char phase, Track track) const;
  void write_event(FILE* file, const Event& event) const;

  std::map<std::string, Label> label_numbers_;
  std::vector<LabelData> labels_;
  std::map<TrackKey, Track> track_numbers_;
  std::vector<TrackData> tracks_;
  std::vector<Event> events_;
  size_t traced_launches_ = 0;
  uint64_t shared_launches_ = 0;
};

}  // namespace cudart_lite_impl
