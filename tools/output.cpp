#include "tools/output.h"

#include <algorithm>
#include <cctype>
#include <iostream>

namespace cudart_lite_impl::tool {
namespace {

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return result;
}

}  // namespace

void print_json(const Json& value) { std::cout << value.dump(2, ' ', false, Json::error_handler_t::replace) << '\n'; }

void print_line(std::string_view line) { std::cout << printable(line) << '\n'; }

void print_error(std::string_view sentence) { std::cerr << "cudart-lite: " << printable(sentence) << '\n'; }

std::string join(const std::vector<std::string>& words) {
  std::string result;
  for (const std::string& word : words) result += (result.empty() ? "" : ", ") + word;
  return result;
}

std::string version_name(int cuda_version) {
  return std::to_string(cuda_version / 1000) + "." + std::to_string(cuda_version % 1000 / 10);
}

}  // namespace cudart_lite_impl::tool
