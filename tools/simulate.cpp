// cudart-lite simulate: runs a program with the simulator as its driver.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "tools/commands.h"
#include "tools/output.h"

namespace cudart_lite_impl::tool {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSimulatorFile = "simulator/libcuda.so.1";

// The folder that holds simulator/ and shared/: beside an installed tool, or else the build tree.
fs::path support_folder() {
  const fs::path bin = fs::canonical("/proc/self/exe").parent_path();
  fs::path installed = (bin / CUDART_LITE_SUPPORT_FROM_BIN).lexically_normal();
  if (fs::exists(installed / kSimulatorFile)) return installed;
  if (fs::exists(bin.parent_path() / kSimulatorFile)) return bin.parent_path();
  throw std::runtime_error("the simulator is not at " + (installed / kSimulatorFile).string());
}

}  // namespace

int simulate(char** command) {
  const fs::path folder = support_folder();
  const fs::path simulator = folder / kSimulatorFile;
  // NVIDIA's libcudart cannot run on the simulator, so a program that loads it gets the shared build instead.
  std::string path = simulator.parent_path().string() + ":" + (folder / "shared").string();
  const char* inherited = getenv("LD_LIBRARY_PATH");
  if (inherited != nullptr && *inherited != '\0') path += std::string(":") + inherited;
  setenv("LD_LIBRARY_PATH", path.c_str(), 1);
  setenv("CUDART_LITE_DRIVER", simulator.c_str(), 1);

  execvp(command[0], command);
  const int error = errno;
  print_error(std::string("cannot run ") + command[0] + ": " + strerror(error));
  return error == ENOENT ? 127 : 126;  // as a shell does
}

}  // namespace cudart_lite_impl::tool
