// cudart-lite: the command line.
#include <CLI/CLI.hpp>

#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "tools/commands.h"
#include "tools/output.h"

namespace cudart_lite_impl::tool {
namespace {

int run(int argc, char** argv) {
  CLI::App app("Looks at CUDA drivers and binaries, and runs programs without a GPU.", "cudart-lite");
  app.set_version_flag("--version", "cudart-lite " CUDART_LITE_PROJECT_VERSION " for CUDA " CUDART_LITE_TOOLKIT);
  app.footer("Exit status: 0 all is well, 1 a problem was found, 2 bad usage or an unreadable file.");
  app.require_subcommand(0, 1);

  bool json = false;
  std::vector<std::string> files;
  std::vector<std::string> architectures;

  CLI::App* info_command = app.add_subcommand("info", "Show the driver, or why none was found, and each device");
  CLI::App* inspect_command = app.add_subcommand("inspect", "List the images, architectures and kernels in files");
  CLI::App* check_command = app.add_subcommand("check", "Say whether files link against this build and run on a GPU");
  CLI::App* simulate_command = app.add_subcommand("simulate", "Run PROGRAM [ARGS...] on the simulator, with no GPU");

  for (CLI::App* command : {&app, info_command, inspect_command, check_command}) {
    command->add_flag("--json", json, "Print JSON");
  }
  for (CLI::App* command : {inspect_command, check_command}) {
    command->add_option("FILE", files, "Objects, archives, programs, shared libraries, fatbins, cubins or PTX")
        ->required();
  }
  check_command->add_option("--arch", architectures, "The GPU, such as sm_90; may be repeated (default: those present)")
      ->allow_extra_args(false);
  simulate_command->prefix_command()->footer("Exit status: the program's; 126 if it cannot run, 127 if not found.");

  // What follows "simulate" is the program's own, "--" and all, unless it starts with an option.
  if (argc > 2 && simulate_command->check_name(argv[1])) {
    if (argv[2][0] != '-') return simulate(argv + 2);
    if (argc > 3 && std::string(argv[2]) == "--") return simulate(argv + 3);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kTrouble;
  }

  if (*info_command) return info(json);
  if (*inspect_command) return inspect(files, json);
  if (*check_command) return check(files, architectures, json);
  if (*simulate_command) throw std::runtime_error("usage: cudart-lite simulate PROGRAM [ARGS...]");
  std::cerr << app.help();
  return kTrouble;
}

}  // namespace
}  // namespace cudart_lite_impl::tool

int main(int argc, char** argv) {
  using namespace cudart_lite_impl::tool;
  try {
    const int status = run(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
    return status;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kTrouble;
  }
}
