// Finds a symbol of one build in another. nvcc puts an id of the source file into the names of what is static or in an
// unnamed namespace, and that id changes with the file's path and contents.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace cudart_lite_impl {

inline constexpr size_t kNoCounterpart = ~size_t{0};

// Gives each old mangled name the index of its new one. Fails if one could be any of several.
cudaError_t find_counterparts(std::span<const std::string> old, std::span<const std::string> fresh,
                              std::vector<size_t>& counterparts);

// Demangled, and without the file's id.
std::string name_in_source(const std::string& mangled);
bool has_file_id(std::string_view mangled);

template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& each : all) names.push_back(each.name);
  return names;
}

}  // namespace cudart_lite_impl
