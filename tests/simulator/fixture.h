// A context, a module and a few helpers, for tests written on the driver API.
#pragma once

#include <cuda.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "tests/support/death_tests.h"

#define OK(call) ASSERT_EQ(call, CUDA_SUCCESS)
#define FAILS(call, error) EXPECT_EQ(call, CUDA_ERROR_##error)

// append(p, digit) does *p = *p * 10 + digit, so that a number spells the order in which kernels ran.
// await(flag) spins until *flag is not zero.
inline constexpr char kPtx[] = R"(
.version 7.8
.target sm_75
.address_size 64
.visible .global .align 4 .u32 counter = 7;
.visible .global .attribute(.managed) .align 4 .u32 shared_count = 9;
.visible .const .align 4 .b8 table[32];

.visible .entry append(.param .u64 p, .param .u32 digit) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<1>;
  ld.param.u64 %rd0, [p];
  ld.param.u32 %r0, [digit];
  ld.global.u32 %r1, [%rd0];
  mad.lo.s32 %r2, %r1, 10, %r0;
  st.global.u32 [%rd0], %r2;
  ret;
}

.visible .entry await(.param .u64 flag) {
  .reg .pred %p;
  .reg .b32 %r<1>;
  .reg .b64 %rd<1>;
  ld.param.u64 %rd0, [flag];
again:
  ld.volatile.global.u32 %r0, [%rd0];
  setp.eq.s32 %p, %r0, 0;
  @%p bra again;
  ret;
}

.visible .entry bounded() .maxntid 128, 1, 1 {
  ret;
}
)";

inline CUresult create_context(CUcontext* context, CUdevice device = 0) {
#if CUDA_VERSION >= 13000
  return cuCtxCreate(context, nullptr, 0, device);
#else
  return cuCtxCreate(context, 0, device);
#endif
}

// Runs `body` in a fresh copy of this program, for what cannot be undone: first calls, settings, sticky errors.
template <class Body>
void in_new_process(Body body, const char* expected_stderr = "") {
  restart_for_death_tests();
  const auto run = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) {
      const testing::TestPartResult& part = result.GetTestPartResult(i);
      fprintf(stderr, "%s:%d: %s\n", part.file_name(), part.line_number(), part.message());
    }
    exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), expected_stderr);
}

// Holds a stream back until it is opened.
class Gate {
 public:
  explicit Gate(CUstream stream) : stream_(stream) { EXPECT_EQ(cuLaunchHostFunc(stream, wait, this), CUDA_SUCCESS); }
  ~Gate() {
    open();
    cuStreamSynchronize(stream_);
  }
  void open() { open_ = true; }

 private:
  static void wait(void* gate) {
    while (!static_cast<Gate*>(gate)->open_) std::this_thread::yield();
  }

  CUstream stream_;
  std::atomic<bool> open_ = false;
};

// Device 0's primary context is current, with kPtx loaded, a stream of each sort, and a pinned word that is zero.
class DriverTest : public testing::Test {
 protected:
  void SetUp() override {
    OK(cuInit(0));
    // Never released, since making a real context is slow.
    OK(cuDevicePrimaryCtxRetain(&context_, 0));
    OK(cuCtxSetCurrent(context_));
    OK(cuModuleLoadData(&module_, kPtx));
    OK(cuModuleGetFunction(&append_, module_, "append"));
    OK(cuStreamCreate(&blocking_, CU_STREAM_DEFAULT));
    OK(cuStreamCreate(&independent_, CU_STREAM_NON_BLOCKING));
    OK(cuMemAllocHost(reinterpret_cast<void**>(&word_), sizeof *word_));
    *word_ = 0;
  }

  void TearDown() override {
    OK(cuCtxSetCurrent(context_));
    OK(cuCtxSynchronize());
    OK(cuMemFreeHost(word_));
    OK(cuStreamDestroy(independent_));
    OK(cuStreamDestroy(blocking_));
    OK(cuModuleUnload(module_));
  }

  static CUresult launch_append(CUfunction function, CUdeviceptr target, unsigned digit, CUstream stream) {
    void* parameters[] = {&target, &digit};
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr);
  }
  CUresult append(unsigned digit, CUstream stream) { return launch_append(append_, word_address(), digit, stream); }

  CUresult await(unsigned* flag, CUstream stream) {
    CUfunction function = nullptr;
    cuModuleGetFunction(&function, module_, "await");
    void* parameters[] = {&flag};
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr);
  }

  CUdeviceptr word_address() const { return reinterpret_cast<CUdeviceptr>(word_); }

  static unsigned read(CUdeviceptr address) {
    unsigned value = 0;
    EXPECT_EQ(cuMemcpyDtoH(&value, address, sizeof value), CUDA_SUCCESS);
    return value;
  }

  CUcontext context_ = nullptr;
  CUmodule module_ = nullptr;
  CUfunction append_ = nullptr;
  CUstream blocking_ = nullptr;
  CUstream independent_ = nullptr;
  unsigned* word_ = nullptr;
};
