// Which stream a driver call that CUPTI shows us adds to, waits for or asks about.
#pragma once

#include <optional>

#include "driver/cupti.h"

namespace cudart_lite_impl {

struct CallReach {
  CUstream stream = nullptr;  // never 0 for a default stream
  bool is_whole_context = false;
};

// Nothing for a call that does none of these, or whose parameters this toolkit does not declare.
std::optional<CallReach> reach_of(const SeenCall& call);

}  // namespace cudart_lite_impl
