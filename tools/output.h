// Printing. Names come from files that may hold any bytes, so all of them pass through here.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace cudart_lite_impl::tool {

using Json = nlohmann::ordered_json;

void print_json(const Json& value);
// Control characters are shown as '?', so that a file cannot drive the terminal.
void print_line(std::string_view line);
void print_error(std::string_view sentence);

std::string join(const std::vector<std::string>& words);
// "13.0" for 13000.
std::string version_name(int cuda_version);

}  // namespace cudart_lite_impl::tool
