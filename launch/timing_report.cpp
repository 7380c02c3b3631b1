#include "launch/timing_report.h"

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
void write_microseconds(FILE* file, double value, int width = 0) {
  const auto nanoseconds = static_cast<uint64_t>(std::max(value, 0.0) * 1000);
  fprintf(file, "%*" PRIu64 ".%03" PRIu64, width, nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

uint32_t TimingReport::row_of(cudartLiteScene_t scene, const std::string& scene_name, const std::string& kernel) {
  if (const auto found = row_numbers_.find({scene, kernel}); found != row_numbers_.end()) return found->second;
  rows_.push_back({scene_name, kernel});
  return row_numbers_[{scene, kernel}] = rows_.size() - 1;
}

uint32_t TimingReport::track_of(uint64_t context, const void* stream) {
  const size_t index = std::ranges::find(tracks_, std::pair(context, stream)) - tracks_.begin();
  if (index == tracks_.size()) tracks_.emplace_back(context, stream);
  return index;
}

void TimingReport::add(const Span& span) {
  if (spans_.size() < kMaxSpans) spans_.push_back(span);
  ++rows_[span.row].launches;
  rows_[span.row].total_us += span.duration_us;
}

void TimingReport::write_table(FILE* file) const {
  std::multimap<double, const Row*, std::greater<>> by_time;
  for (const Row& row : rows_) {
    if (row.launches != 0) by_time.emplace(row.total_us, &row);
  }
  fprintf(file, "%14s %10s %12s  %-16s %s\n", "total us", "launches", "mean us", "scene", "kernel");
  for (const auto& [total, row] : by_time) {
    write_microseconds(file, total, 10);
    fprintf(file, " %10" PRIu64 " ", row->launches);
    write_microseconds(file, total / static_cast<double>(row->launches), 8);
    fprintf(file, "  %-16s %s\n", row->scene.c_str(), row->kernel.c_str());
  }
}

// The Trace Event Format, with a "thread" for each stream.
void TimingReport::write_trace(FILE* file) const {
  const uint32_t process = os::process_id();
  fprintf(file, R"({"traceEvents":[{"ph":"M","pid":%u,"name":"process_name","args":{"name":"GPU"}})", process);
  for (size_t track = 0; track < tracks_.size(); ++track) {
    fprintf(file,
            ",\n"
            R"({"ph":"M","pid":%u,"tid":%zu,"name":"thread_name","args":{"name":"stream %#tx"}})",
            process, track + 1, reinterpret_cast<ptrdiff_t>(tracks_[track].second));
  }
  for (const Span& span : spans_) {
    fprintf(file,
            ",\n"
            R"({"ph":"X","pid":%u,"tid":%u,"ts":)",
            process, span.track + 1);
    write_microseconds(file, span.start_us);
    fputs(R"(,"dur":)", file);
    write_microseconds(file, span.duration_us);
    fputs(R"(,"name":)", file);
    write_json_string(file, rows_[span.row].kernel);
    fputs(R"(,"args":{"scene":)", file);
    write_json_string(file, rows_[span.row].scene);
    fputs("}}", file);
  }
  fputs("]}\n", file);
}

}  // namespace cudart_lite_impl
