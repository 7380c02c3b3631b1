// The subcommands. Each prints its report and returns the process's exit status.
#pragma once

#include <string>
#include <vector>

namespace cudart_lite_impl::tool {

inline constexpr int kSuccess = 0;
inline constexpr int kProblemFound = 1;
inline constexpr int kTrouble = 2;  // bad usage, or a file that cannot be read

int info(bool json);
int inspect(const std::vector<std::string>& files, bool json);
int check(const std::vector<std::string>& files, const std::vector<std::string>& architectures, bool json);
// Becomes the program that the null-terminated `command` names. Returns only if it could not.
int simulate(char** command);

}  // namespace cudart_lite_impl::tool
