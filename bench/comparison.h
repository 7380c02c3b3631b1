// Times a step in frames against the same step on libcudart, and checks that they compute the same.
#pragma once

#include <benchmark/benchmark.h>

#include <optional>

#include "bench/contender.h"

struct Comparison {
  const char* name;
  Recipe recipe;
  int warm_up_steps;
  int steps;
  // How libcudart also runs it with graphs, if it can.
  std::optional<Way> graphs = Way::kCaptured;
  // Whether the main figures compare with those graphs, and not with plain calls.
  bool against_graphs = false;
};

// BENCH_STEPS=2 shortens every row, to check results where timing means nothing.
int limited(int steps);

void register_comparison(const Comparison& comparison);
