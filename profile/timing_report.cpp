#include "profile/timing_report.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <string_view>

#include "base/os.h"

namespace cudart_lite_impl {
namespace {

// The length of the well-formed UTF-8 sequence of several bytes that starts `text`, or 0.
size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kSmallest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

// Bytes that are not UTF-8 are read as Latin-1, so that the file is valid whatever a name holds.
void write_json_string(FILE* file, std::string_view text) {
  fputc('"', file);
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const size_t length = byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\' ? 1 : utf8_length(text);
    if (length != 0) {
      fwrite(text.data(), 1, length, file);
    } else {
      fprintf(file, "\\u%04x", byte);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  fputc('"', file);
}

// Not %f, whose decimal point follows the host's locale.
void write_microseconds(FILE* file, Nanoseconds time, int width = 0) {
  time = std::max<Nanoseconds>(time, 0);
  fprintf(file, "%*" PRId64 ".%03" PRId64, width, time / 1000, time % 1000);
}

// The host's tracks are a process of their own, with a number that no real one has.
constexpr uint32_t kHostProcess = 1U << 30;

void write_process(FILE* file, uint32_t process, const char* name) {
  fprintf(file, R"({"ph":"M","pid":%u,"name":"process_name","args":{"name":"%s"}})", process, name);
}

}  // namespace

TimingReport::Label TimingReport::find_or_add(const std::string& key, const LabelData& label) {
  if (const auto found = label_numbers_.find(key); found != label_numbers_.end()) return found->second;
  labels_.push_back(label);
  return label_numbers_[key] = labels_.size() - 1;
}

TimingReport::Label TimingReport::kernel_label(cudartLiteScene_t scene, const std::string& scene_name,
                                               const std::string& kernel) {
  char key[32];
  snprintf(key, sizeof key, "%p ", static_cast<void*>(scene));
  return find_or_add(key + kernel, {kernel, scene_name, true});
}

TimingReport::Label TimingReport::label(const std::string& name, const std::string& arguments) {
  // Not a conditional expression: in one, gcc 12 destroys a temporary twice if its construction throws.
  if (is_full()) return find_or_add("", {});
  const LabelData data{name, arguments};
  return find_or_add('"' + name + arguments, data);
}

TimingReport::Track TimingReport::track(TrackKind kind, const std::array<uint64_t, 3>& identity, const char* name) {
  const TrackKey key{static_cast<uint64_t>(kind), identity[0], identity[1], identity[2]};
  if (const auto found = track_numbers_.find(key); found != track_numbers_.end()) return found->second;
  const bool is_on_host = kind == TrackKind::kThread || kind == TrackKind::kFrames;
  tracks_.push_back({name, os::process_id() + (is_on_host ? kHostProcess : 0)});
  return track_numbers_[key] = tracks_.size() - 1;
}

void TimingReport::add_kernel(Label label, Track track, Nanoseconds start, Nanoseconds end, Origin origin) {
  ++labels_[label].launches;
  labels_[label].total += end - start;
  shared_launches_ += origin.is_share ? 1 : 0;
  if (traced_launches_ == kMostEvents) return;
  events_.push_back({'X', label, track, start, end - start, origin});
  ++traced_launches_;
}

bool TimingReport::begin_span(Label label, Track track, Nanoseconds time, Origin origin) {
  if (is_full()) return false;
  events_.push_back({'B', label, track, time, 0, origin});
  ++tracks_[track].open_spans;
  advance(track, time);
  return true;
}

void TimingReport::end_span(Track track, Nanoseconds time) {
  if (tracks_[track].open_spans == 0) return;
  events_.push_back({'E', 0, track, time, 0, {}});
  --tracks_[track].open_spans;
  advance(track, time);
}

void TimingReport::add_mark(Label label, Track track, Nanoseconds time) {
  if (!is_full()) events_.push_back({'i', label, track, time, 0, {}});
}

// The note is in the heading, so that every other line is a row.
void TimingReport::write_table(FILE* file) const {
  std::multimap<Nanoseconds, const LabelData*, std::greater<>> by_time;
  for (const LabelData& row : labels_) {
    if (row.launches != 0) by_time.emplace(row.total, &row);
  }
  fprintf(file, "%14s %10s %12s  %-16s %s", "total us", "launches", "mean us", "scene", "kernel");
  if (shared_launches_ != 0)
    fprintf(file, " (%" PRIu64 " launches in frames have an even share of their graph's time)", shared_launches_);
  fputc('\n', file);
  for (const auto& [total, row] : by_time) {
    write_microseconds(file, total, 10);
    fprintf(file, " %10" PRIu64 " ", row->launches);
    write_microseconds(file, total / static_cast<Nanoseconds>(row->launches), 8);
    fprintf(file, "  %-16s %s\n", row->detail.c_str(), row->name.c_str());
  }
}

void TimingReport::write_start(FILE* file, char phase, Track track) const {
  fprintf(file, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,", phase, tracks_[track].process, track + 1);
}

void TimingReport::write_event(FILE* file, const Event& event) const {
  write_start(file, event.phase, event.track);
  fputs(R"("ts":)", file);
  write_microseconds(file, event.time);
  if (event.phase == 'E') return (void)fputc('}', file);
  const LabelData& label = labels_[event.label];
  if (label.is_kernel) {
    fputs(R"(,"dur":)", file);
    write_microseconds(file, event.duration);
  }
  fputs(R"(,"name":)", file);
  write_json_string(file, label.name);
  fputs(label.is_kernel ? R"(,"args":{"scene":)" : R"(,"args":{)", file);
  label.is_kernel ? write_json_string(file, label.detail) : (void)fputs(label.detail.c_str(), file);
  if (event.origin.piece != 0) fprintf(file, R"(,"piece":%)" PRIu64, event.origin.piece);
  if (event.origin.is_share) fputs(R"(,"time":"even share of the graph's")", file);
  fputs("}}", file);
}

// The Trace Event Format, with a "thread" for each track. Programs count on each complete event being a launch.
void TimingReport::write_trace(FILE* file, Nanoseconds end) const {
  fputs(R"({"traceEvents":[)", file);
  write_process(file, os::process_id(), "GPU");
  if (std::ranges::any_of(tracks_, [](const TrackData& track) { return track.process >= kHostProcess; })) {
    fputs(",\n", file);
    write_process(file, os::process_id() + kHostProcess, "Host");
  }
  for (Track track = 0; track < tracks_.size(); ++track) {
    write_start(file, 'M', track);
    fprintf(file, R"("name":"thread_name","args":{"name":"%s"}})", tracks_[track].name.c_str());
  }
  for (const Event& event : events_) write_event(file, event);
  for (Track track = 0; track < tracks_.size(); ++track) {
    for (uint32_t open = tracks_[track].open_spans; open != 0; --open) {
      write_start(file, 'E', track);
      fputs(R"("ts":)", file);
      write_microseconds(file, std::max(end, end_of(track)));
      fputs(R"(,"args":{"unfinished":true}})", file);
    }
  }
  fputs("]}\n", file);
}

}  // namespace cudart_lite_impl
