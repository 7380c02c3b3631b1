#include "simulator/core/injection.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace cudart_lite_impl::sim {
namespace {

struct Injection {
  std::string function;  // empty for any
  uint64_t calls_left;   // 0 once it has fired
  CUresult result;
  bool repeat;
};

std::vector<Injection>& injections = *new std::vector<Injection>;

}  // namespace

bool names(const char* function, const Export& entry) {
  return function == nullptr ? (entry.flags & kLookup) == 0 : strcmp(function, entry.name) == 0;
}

void inject(const char* function, uint64_t nth, CUresult result, bool repeat) {
  injections.push_back({function == nullptr ? "" : function, std::max<uint64_t>(nth, 1), result, repeat});
}

size_t clear_injections() {
  const auto unfired = std::ranges::count_if(injections, [](const Injection& each) { return each.calls_left > 0; });
  injections.clear();
  return static_cast<size_t>(unfired);
}

void fail_if_injected(const Export& entry) {
  std::optional<CUresult> result;
  for (Injection& each : injections) {
    if (!names(each.function.empty() ? nullptr : each.function.c_str(), entry)) continue;
    if (each.calls_left > 0) --each.calls_left;
    if (each.calls_left == 0 && !result) result = each.result;
  }
  if (!result) return;
  std::erase_if(injections, [](const Injection& each) { return each.calls_left == 0 && !each.repeat; });
  fail(*result);
}

}  // namespace cudart_lite_impl::sim
