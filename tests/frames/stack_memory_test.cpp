// Frames remember that memory on the caller's stack is pageable, and must not take any other memory for it.
#include "tests/frames/fixture.h"

#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#endif

namespace {

class StackMemory : public Steps {
 protected:
  void SetUp() override {
    Steps::SetUp();
    data_.emplace(2);
    warm_up([&] { add(0); });
  }

  void upload(const int* from, int slot) {
    EXPECT_OK(cudaMemcpyAsync(data_->get() + slot, from, sizeof *from, cudaMemcpyHostToDevice, stream_));
  }
  // Only from pinned memory does an upload bring what the kernel before it stores there.
  void add_and_upload(int* pinned) {
    launch_add(pinned, 7, stream_);
    upload(pinned, 1);
  }

  std::optional<DeviceInts> data_;
};

TEST_P(StackMemory, MayBePinnedBesidePageableMemory) {
  alignas(64) int words[16] = {};
  ASSERT_OK(cudaHostRegister(words + 8, 8 * sizeof(int), cudaHostRegisterDefault));
  step([&] {
    upload(words, 0);
    add_and_upload(words + 8);
  });
  EXPECT_EQ(data_->read()[1], 7);
  EXPECT_OK(cudaHostUnregister(words + 8));
}

#ifndef _WIN32
// The driver's own calls stand for cudaMallocHost, which no frame hears of either, and which may take any free address.
class SimulatedStackMemory : public StackMemory {
 protected:
  static constexpr size_t kStackBytes = size_t{8} << 20;

  void SetUp() override {
    StackMemory::SetUp();
    mapping_ =
        static_cast<char*>(mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_NE(mapping_, MAP_FAILED);
    ASSERT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
  }
  void TearDown() override {
    munmap(mapping_, kMappedBytes);
    StackMemory::TearDown();
  }

  void on_stack_in_mapping(std::function<void()> body) {
    pthread_attr_t attributes;
    pthread_t thread{};
    const auto run = [](void* function) -> void* {
      return (*static_cast<std::function<void()>*>(function))(), nullptr;
    };
    pthread_attr_init(&attributes);
    ASSERT_EQ(pthread_attr_setstack(&attributes, mapping_, kStackBytes), 0);
    ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
  }

  void pin_and_use(int* word) {
    *word = 0;
    ASSERT_EQ(cuMemHostRegister(word, sizeof *word, 0), CUDA_SUCCESS);
    add_and_upload(word);
  }
  void expect_it_was_pinned(int* word) {
    EXPECT_OK(cudartLiteFrameEnd(cudartLiteAllStreams));
    EXPECT_EQ(data_->read()[1], 7);
    EXPECT_EQ(cuMemHostUnregister(word), CUDA_SUCCESS);
  }

  static constexpr size_t kMappedBytes = kStackBytes + 4096;
  char* mapping_ = nullptr;
};

TEST_P(SimulatedStackMemory, EndsWithItsThread) {
  uintptr_t address = 0;
  on_stack_in_mapping([&] {
    const int local = 0;
    upload(&local, 0);
    address = reinterpret_cast<uintptr_t>(&local);
  });
  pin_and_use(reinterpret_cast<int*>(address));
  expect_it_was_pinned(reinterpret_cast<int*>(address));
}

TEST_P(SimulatedStackMemory, IsNotWhatLiesJustPastTheStack) {
  int* const neighbour = reinterpret_cast<int*>(mapping_ + kStackBytes);
  on_stack_in_mapping([&] {
    upload(neighbour, 0);
    pin_and_use(neighbour);
  });
  expect_it_was_pinned(neighbour);
}

INSTANTIATE_TEST_SUITE_P(, SimulatedStackMemory, testing::Values(FrameKind::kAllStreams));
#endif

FOR_BOTH_KINDS(StackMemory);

}  // namespace
