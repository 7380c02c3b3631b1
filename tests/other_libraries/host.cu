// Takes the steps that its arguments name, and then checks what frames say of other libraries.
//
// Usage: host FINDING|nothing [open=FILE | close | ask-for=FUNCTION | frames | quiet]...
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "cudart_lite/cudart_lite.h"

#define REQUIRE(condition) require(condition, #condition)

static std::vector<std::string> warnings;

static __global__ void add_one(int* total) { ++*total; }

static void require(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static bool has(const std::string& text, const std::string& words) { return text.find(words) != std::string::npos; }

static void keep_warning(cudartLiteLogLevel level, const char* message, void*) {
  if (level != cudartLiteLogWarning || !has(message, "frames cannot see")) return;
  puts(message);
  warnings.emplace_back(message);
}

static void run_frames() {
  constexpr int kFrames = 4;
  int* total = nullptr;
  REQUIRE(cudaMallocHost(&total, sizeof *total) == cudaSuccess);
  *total = 0;
  for (int i = 0; i < kFrames; ++i) {
    const cudaStream_t frame = i % 2 == 0 ? nullptr : cudartLiteAllStreams;
    REQUIRE(cudartLiteFrameBegin(frame) == cudaSuccess);
    add_one<<<1, 1>>>(total);
    REQUIRE(cudartLiteFrameEnd(frame) == cudaSuccess);
  }
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(*total == kFrames);
  REQUIRE(cudaFreeHost(total) == cudaSuccess);
}

static std::string report() {
  const std::string path = P_tmpdir "/other_libraries_" + std::to_string(getpid());
  REQUIRE(cudartLiteFrameWriteReport(path.c_str()) == cudaSuccess);
  std::ifstream file(path);
  unlink(path.c_str());
  return {std::istreambuf_iterator<char>(file), {}};
}

static void expect_nothing() {
  run_frames();
  REQUIRE(warnings.empty());
  REQUIRE(has(report(), "Frames ended") && !has(report(), "frames cannot see"));
}

static void expect(const std::string& finding) {
  run_frames();
  REQUIRE(warnings.size() == 1);
  REQUIRE(has(warnings[0], finding) && has(warnings[0], "cudartLiteFrameFlush"));
  REQUIRE(has(report(), finding));
}

static void ask_for(const std::string& name) {
  void* function = nullptr;
  REQUIRE(cudaGetDriverEntryPoint(name.c_str(), &function, cudaEnableDefault) == cudaSuccess && function != nullptr);
}

static void take_step(const std::string& step) {
  static void* library = nullptr;
  const std::string verb = step.substr(0, step.find('='));
  const std::string object = step.substr(step.find('=') + 1);
  if (verb == "open") {
    library = dlopen(object.c_str(), RTLD_NOW);
    require(library != nullptr, dlerror());
  } else if (verb == "close") {
    REQUIRE(dlclose(library) == 0);
  } else if (verb == "ask-for") {
    ask_for(object);
  } else if (verb == "frames") {
    run_frames();
  } else {
    REQUIRE(verb == "quiet");
    expect_nothing();
  }
}

int main(int argc, char** argv) {
  REQUIRE(argc >= 2);
  cudartLiteSetLogCallback(keep_warning, nullptr);
  for (int i = 2; i < argc; ++i) take_step(argv[i]);
  const std::string finding = argv[1];
  finding == "nothing" ? expect_nothing() : expect(finding);
  cudartLiteSetLogCallback(nullptr, nullptr);
}
