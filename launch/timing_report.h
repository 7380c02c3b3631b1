// Timed launches, and the two ways of writing them down.
#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "cudart_lite/cudart_lite.h"

namespace cudart_lite_impl {

class TimingReport {
 public:
  // A trace holds this many launches. The table counts them all.
  static constexpr size_t kMaxSpans = 1'000'000;

  struct Span {
    uint32_t row;
    uint32_t track;
    double start_us;
    double duration_us;
  };

  // Numbers for a kernel in a scene, and for a stream in a context.
  uint32_t row_of(cudartLiteScene_t scene, const std::string& scene_name, const std::string& kernel);
  uint32_t track_of(uint64_t context, const void* stream);
  void add(const Span& span);

  void write_table(FILE* file) const;
  void write_trace(FILE* file) const;

 private:
  struct Row {
    std::string scene;
    std::string kernel;
    uint64_t launches = 0;
    double total_us = 0;
  };

  std::map<std::pair<cudartLiteScene_t, std::string>, uint32_t> row_numbers_;
  std::vector<Row> rows_;
  std::vector<std::pair<uint64_t, const void*>> tracks_;
  std::vector<Span> spans_;
};

}  // namespace cudart_lite_impl
