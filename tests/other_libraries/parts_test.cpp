// The search for markers, the walk over modules and the reading of CUPTI's calls, with no library and no driver.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "base/os_modules.h"
#include "frames/marker_search.h"
#include "frames/stream_of_call.h"

#if __has_include(<cupti.h>)
#include <cupti.h>
#endif

using namespace cudart_lite_impl;

namespace {

constexpr Marker kTestMarkers[] = {{"fifteen letters", "short"}, {"aaaaaaaaaaaaaaaaaaaaaaaab", "repetitive"}};

int count_matches(const std::string& text) {
  const MarkerSearch search(kTestMarkers);
  ByteSpan rest = std::as_bytes(std::span(text));
  int count = 0;
  while (search.next(rest).marker != nullptr) ++count;
  return count;
}

std::string container_header(uint64_t size) {
  const uint32_t words[] = {kFatbinContainerMagic, 0x00100001, static_cast<uint32_t>(size),
                            static_cast<uint32_t>(size >> 32)};
  return {reinterpret_cast<const char*>(words), sizeof words};
}

TEST(Markers, AreFoundAtAnyOffsetAndOnlyWhole) {
  for (size_t offset = 0; offset < 24; ++offset) {
    const std::string text = std::string(offset + 16, '.') + "fifteen letters";
    EXPECT_EQ(count_matches(text), 1) << offset;
    EXPECT_EQ(count_matches(text.substr(0, text.size() - 1)), 0) << offset;
    EXPECT_EQ(count_matches(text + text), 2) << offset;
  }
}

TEST(Markers, DoNotMatchThemselves) {
  ByteSpan own = std::as_bytes(std::span(kTestMarkers));
  EXPECT_EQ(MarkerSearch(kTestMarkers).next(own).marker, nullptr);
}

TEST(Markers, AreNotSoughtInDeviceCode) {
  const std::string text = "fifteen letters.";
  EXPECT_EQ(count_matches(container_header(16) + text), 0);
  EXPECT_EQ(count_matches(container_header(16) + text + text), 1);
  EXPECT_EQ(count_matches(container_header(~uint64_t{0}) + text), 1);
}

// A search that went back over what it has read would take hours.
TEST(Markers, TakeLinearTimeAmongNearMisses) {
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(count_matches(std::string(8 << 20, 'a') + "b"), 1);
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(60));
}

std::vector<std::string> visited;

bool note_visit(const os::Module& module) {
  visited.emplace_back(module.path());
  return false;
}

TEST(Modules, AreVisitedOnce) {
  uint64_t seen = os::visit_modules_since(0, note_visit);
  EXPECT_GT(std::exchange(visited, {}).size(), 1);
  EXPECT_EQ(os::load_count(), seen);
  EXPECT_EQ(os::visit_modules_since(seen, note_visit), seen);
  EXPECT_TRUE(visited.empty());
  for (int round = 0; round < 2; ++round) {
    void* const library = dlopen(HARMLESS_LIBRARY, RTLD_NOW);
    ASSERT_NE(library, nullptr);
    EXPECT_NE(os::load_count(), seen);
    seen = os::visit_modules_since(seen, note_visit);
    EXPECT_EQ(std::exchange(visited, {}), std::vector<std::string>{HARMLESS_LIBRARY});
    dlclose(library);
  }
}

TEST(Modules, CanBeLoadedInAChildThatIsForkedDuringAWalk) {
  std::atomic<bool> done{false};
  os::load_count();
  std::thread walker([&] {
    while (!done) os::load_count();
  });
  for (int i = 0; i < 50 && !HasFailure(); ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      _exit(dlopen(HARMLESS_LIBRARY, RTLD_NOW) != nullptr && os::load_count() != 0 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
  walker.join();
}

CUstream stream_reached(const char* symbol, const void* parameters) {
  return reach_of({symbol, parameters, nullptr}).value_or(CallReach{}).stream;
}

TEST(Calls, ReachTheDefaultStreamThatTheirNameSays) {
  CUstream none = nullptr;
  EXPECT_EQ(stream_reached("cuStreamQuery", &none), CU_STREAM_LEGACY);
  EXPECT_EQ(stream_reached("cuStreamQuery_ptsz", &none), CU_STREAM_PER_THREAD);
  EXPECT_EQ(stream_reached("cuMemcpyHtoD_v2_ptds", &none), CU_STREAM_PER_THREAD);
  EXPECT_FALSE(reach_of({"cuStreamGetFlags", &none, nullptr}));
  EXPECT_FALSE(reach_of({"cuStreamQuery", nullptr, nullptr}));
  EXPECT_FALSE(reach_of({nullptr, nullptr, nullptr}));
}

TEST(Calls, HaveTheirStreamWhereCuptiPutsIt) {
#if __has_include(<cupti.h>)
  auto* const stream = reinterpret_cast<CUstream>(0x1234);
#define EXPECT_STREAM_OF(symbol)                             \
  {                                                          \
    symbol##_params parameters{};                            \
    parameters.hStream = stream;                             \
    EXPECT_EQ(stream_reached(#symbol, &parameters), stream); \
  }
  EXPECT_STREAM_OF(cuLaunchKernel)
  EXPECT_STREAM_OF(cuLaunchCooperativeKernel_ptsz)
  EXPECT_STREAM_OF(cuGraphLaunch)
  EXPECT_STREAM_OF(cuMemcpyHtoDAsync_v2)
  EXPECT_STREAM_OF(cuMemsetD2D8Async)
  EXPECT_STREAM_OF(cuEventRecord)
  CUlaunchConfig config{};
  config.hStream = stream;
  const cuLaunchKernelEx_params extended{&config, nullptr, nullptr, nullptr};
  EXPECT_EQ(stream_reached("cuLaunchKernelEx", &extended), stream);
#else
  GTEST_SKIP() << "this toolkit lacks CUPTI's headers";
#endif
}

}  // namespace
