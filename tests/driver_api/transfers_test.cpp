// Copies, fills and events through the driver API, which must do the same inside frames as outside.
#include <algorithm>
#include <numeric>
#include <random>

#include "tests/driver_api/engine.h"

extern "C" {
CUresult cuMemsetD32_v2_ptds(CUdeviceptr to, unsigned value, size_t count);
CUresult cuMemsetD16Async_ptsz(CUdeviceptr to, unsigned short value, size_t count, CUstream stream);
CUresult cuStreamSynchronize_ptsz(CUstream stream);
}

namespace {

constexpr size_t kHalf = 2048;

// Every call's result, and then the bytes of the device, pinned and pageable buffers.
using Outcome = std::vector<unsigned>;

// A seeded run of calls, some of them misaligned or out of range. Events hand the buffers from stream to stream.
class RandomCalls {
 public:
  RandomCalls(CUfunction scramble, CUstream first, CUstream second) : scramble_(scramble), streams_{first, second} {
    EXPECT_CU(cuMemAlloc(&device_, 2 * kHalf));
    EXPECT_CU(cuMemAllocHost(reinterpret_cast<void**>(&pinned_), 2 * kHalf));
    EXPECT_CU(cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING));
  }

  void reset(unsigned seed) {
    random_.seed(seed);
    outcome_.clear();
    current_ = 0;
    std::iota(pinned_, pinned_ + 2 * kHalf, uint8_t{1});
    std::iota(pageable_.begin(), pageable_.end(), uint8_t{7});
    EXPECT_CU(cuMemsetD8(device_, 3, 2 * kHalf));
  }

  void make_calls() {
    for (int i = 0; i < 60; ++i) outcome_.push_back(make_one());
  }

  Outcome outcome() {
    std::vector<uint8_t> bytes(2 * kHalf);
    EXPECT_CU(cuMemcpyDtoH(bytes.data(), device_, bytes.size()));
    outcome_.insert(outcome_.end(), bytes.begin(), bytes.end());
    outcome_.insert(outcome_.end(), pinned_, pinned_ + 2 * kHalf);
    outcome_.insert(outcome_.end(), pageable_.begin(), pageable_.end());
    return outcome_;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  size_t offset() { return below(8) == 0 ? below(512) : below(128) * 4; }
  CUstream stream() const { return streams_[current_]; }

  CUresult make_one() {
    switch (below(8)) {
      case 0:
        return fill(cuMemsetD8, cuMemsetD8Async, cuMemsetD2D8, cuMemsetD2D8Async);
      case 1:
        return fill(cuMemsetD16, cuMemsetD16Async, cuMemsetD2D16, cuMemsetD2D16Async);
      case 2:
        return fill(cuMemsetD32, cuMemsetD32Async, cuMemsetD2D32, cuMemsetD2D32Async);
      case 3:
        return copy();
      case 4:
        return copy_rows();
      case 5:
        return change_stream();
      default:
        return scramble();
    }
  }

  template <class Line, class LineAsync, class Rows, class RowsAsync>
  CUresult fill(Line line, LineAsync line_async, Rows rows, RowsAsync rows_async) {
    const CUdeviceptr to = device_ + offset() + below(2) * kHalf + below(2) * 2;
    const unsigned value = random_();
    const size_t count = below(40), pitch = 160 + below(8) * 2, height = below(4), way = below(8);
    if (way == 0) return line(to, value, count);
    if (way == 1) return rows(to, pitch, value, count, height);
    return way < 5 ? line_async(to, value, count, stream()) : rows_async(to, pitch, value, count, height, stream());
  }

  CUresult copy() {
    const CUdeviceptr low = device_ + offset();
    const CUdeviceptr high = device_ + kHalf + offset();
    const size_t at = offset();
    const size_t bytes = below(600);
    switch (below(8)) {
      case 0:
        return cuMemcpyHtoDAsync(low, pinned_ + at, bytes, stream());
      case 1:
        return cuMemcpyHtoDAsync(high, &pageable_[at], bytes, stream());
      case 2:
        return cuMemcpyDtoHAsync(pinned_ + kHalf + at, low, bytes, stream());
      case 3:
        return cuMemcpyDtoH(&pageable_[kHalf + at], high, bytes);
      case 4:
        return cuMemcpyDtoD(low, high, bytes);
      case 5:
        return cuMemcpyHtoD(low, &pageable_[at], bytes);
      case 6:
        return cuMemcpyAsync(high, low, bytes, stream());
      default:
        return cuMemcpyDtoDAsync(low, high, bytes, stream());
    }
  }

  CUresult copy_rows() {
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = below(2) == 0 ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    copy.srcHost = pinned_;
    copy.srcDevice = device_;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = device_ + kHalf;
    for (size_t* x : {&copy.srcXInBytes, &copy.dstXInBytes, &copy.WidthInBytes}) *x = below(70);
    for (size_t* y : {&copy.srcY, &copy.dstY, &copy.Height}) *y = below(5);
    copy.srcPitch = copy.dstPitch = 128;
    return below(4) == 0 ? cuMemcpy2DUnaligned(&copy) : cuMemcpy2DAsync(&copy, stream());
  }

  CUresult change_stream() {
    EXPECT_CU(cuEventRecord(event_, stream()));
    current_ = 1 - current_;
    return cuStreamWaitEvent(stream(), event_, 0);
  }

  CUresult scramble() {
    CUdeviceptr words = device_ + below(2) * kHalf;
    unsigned key = random_();
    void* arguments[] = {&words, &key};
    return cuLaunchKernel(scramble_, 1, 1, 1, 128, 1, 1, 0, stream(), arguments, nullptr);
  }

  CUfunction scramble_;
  CUstream streams_[2];
  size_t current_ = 0;
  CUevent event_ = nullptr;
  CUdeviceptr device_ = 0;
  uint8_t* pinned_ = nullptr;
  std::vector<uint8_t> pageable_ = std::vector<uint8_t>(2 * kHalf);
  std::mt19937 random_;
  Outcome outcome_;
};

class Transfers : public Engine {
 protected:
  // Each run comes often enough to get graphs of its own.
  void expect_the_same_in_frames() {
    CUfunction scramble = nullptr;
    CUstream second = nullptr;
    EXPECT_CU(cuModuleGetFunction(&scramble, module_, "scramble"));
    EXPECT_CU(cuStreamCreate(&second, CU_STREAM_DEFAULT));
    RandomCalls calls(scramble, stream_, second);
    for (unsigned seed = 0; seed < 25; ++seed) {
      calls.reset(seed);
      calls.make_calls();
      const Outcome expected = calls.outcome();
      for (int again = 0; again < 4; ++again) {
        calls.reset(seed);
        step([&] { calls.make_calls(); });
        ASSERT_TRUE(calls.outcome() == expected) << "seed " << seed << ", frame " << again;
      }
    }
    const cudartLiteFrameCounters counted = frame_counters();
    EXPECT_GT(counted.recorded, counted.passedThrough);
    EXPECT_GT(counted.graphsBuilt, 0U);
  }
};
using SimulatedTransfers = Transfers;

TEST_F(Transfers, RandomCallsDoTheSameInFrames) { expect_the_same_in_frames(); }

TEST_F(SimulatedTransfers, RandomCallsDoTheSameWithoutTheBuiltInKernel) {
  SIMULATOR(Inject)("cuLibraryLoadData", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  expect_the_same_in_frames();
  EXPECT_GT(SIMULATOR(Calls)("cuGraphAddMemsetNode"), 0U);
}

TEST_F(Transfers, LargeFillsOfEachWidthBecomeNodes) {
  constexpr size_t kBytes = 2 << 20;
  CUdeviceptr data = 0;
  EXPECT_CU(cuMemAlloc(&data, 3 * kBytes));
  const cudartLiteFrameCounters counted = warm_step([&] {
    EXPECT_CU(cuMemsetD8Async(data, 0x12, kBytes, stream_));
    EXPECT_CU(cuMemsetD16Async(data + kBytes, 0x3456, kBytes / 2, stream_));
    EXPECT_CU(cuMemsetD32Async(data + 2 * kBytes, 0x789abcde, kBytes / 4, stream_));
  });
  EXPECT_EQ(counted.replayed, 1U);
  std::vector<unsigned> words(3 * kBytes / 4);
  EXPECT_CU(cuMemcpyDtoH(words.data(), data, 3 * kBytes));
  for (const unsigned word : {0x12121212U, 0x34563456U, 0x789abcdeU})
    EXPECT_EQ(std::ranges::count(words, word), kBytes / 4);
}

TEST_F(Transfers, PerThreadTwinsMeanTheThreadsOwnStream) {
  unsigned* word = nullptr;
  EXPECT_CU(cuMemAllocHost(reinterpret_cast<void**>(&word), sizeof *word));
  const cudartLiteFrameCounters before = frame_counters();
  EXPECT_OK(cudartLiteFrameBegin(cudaStreamPerThread));
  EXPECT_CU(cuMemsetD32_v2_ptds(total_, 0x11112222, 1));
  EXPECT_CU(cuMemsetD16Async_ptsz(total_, 0x3333, 1, nullptr));
  EXPECT_CU(cuMemcpyDtoHAsync(word, total_, sizeof *word, CU_STREAM_PER_THREAD));
  EXPECT_CU(cuStreamSynchronize_ptsz(nullptr));
  EXPECT_EQ(*word, 0x11113333U);
  EXPECT_OK(cudartLiteFrameEnd(cudaStreamPerThread));
  EXPECT_EQ(counted_since(before).recorded, 3U);
}

TEST_F(Transfers, StreamOrderedMemoryDoesNotSplitAFrame) {
  const cudartLiteFrameCounters counted = warm_step([&] {
    CUdeviceptr scratch = 0;
    EXPECT_CU(cuMemsetD32Async(total_, 0, 1, stream_));
    EXPECT_CU(cuMemAllocAsync(&scratch, 4, stream_));
    EXPECT_CU(cuMemsetD32Async(scratch, 5, 1, stream_));
    EXPECT_CU(cuMemcpyDtoDAsync(total_, scratch, 4, stream_));
    EXPECT_CU(cuMemFreeAsync(scratch, stream_));
    EXPECT_CU(advance(1));
  });
  EXPECT_EQ(counted.pieces, 1U);
  EXPECT_EQ(take_total(), 16U);
}

TEST_F(Transfers, BothApisShareOneFrame) {
  const cudartLiteFrameCounters counted = warm_step([&] {
    EXPECT_OK(cudaMemsetAsync(reinterpret_cast<void*>(total_), 0, 4, stream_));
    EXPECT_CU(advance(2));
    launch_add(reinterpret_cast<int*>(total_), 5, stream_);
    EXPECT_CU(advance(1));
  });
  EXPECT_EQ(counted.pieces, 1U);
  EXPECT_EQ(take_total(), 22U);
}

}  // namespace
