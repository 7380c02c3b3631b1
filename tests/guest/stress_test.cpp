// Many threads at once, and long runs.
#include <thread>

#include "tests/guest/registration.h"
#include "tests/support/scenes.h"

using cudart_lite::Scene;

namespace {

void live_in_own_scene(int gravity, const std::string& revision) {
  const Scene scene;
  const auto inside = scene.enter();
  const Stream stream;
  const DeviceInts out;
  EXPECT_OK(set_gravity(gravity));
  for (int step = 0; step < 4; ++step) (cudart_lite::Frame(stream), launch_fall(out.get(), stream));
  EXPECT_EQ(out.first(), gravity);
  EXPECT_OK(reload_physics(scene.handle(), revision));
  EXPECT_EQ(fall(), 10 * gravity);
  EXPECT_EQ(read_int(steps_symbol()), 5);
}

void run_passing_image(int value) {
  const char kernel = 0;
  const Registration image(fatbin_of(store_ptx(std::to_string(value))), &kernel);
  const DeviceInts out;
  EXPECT_OK(launch_store(&kernel, out.get()));
  EXPECT_EQ(out.first(), value);
}

TEST(Threads, SixteenUseScenesWhileImagesComeAndGo) {
  const std::string revision = test_image("revision10.fatbin");
  const Scene shared;
  std::vector<std::jthread> threads(16);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, number = static_cast<int>(&thread - threads.data())] {
      for (int round = 0; round < 6; ++round) {
        live_in_own_scene(number + round, revision);
        run_passing_image(number);
        const auto inside = shared.enter();
        run_passing_image(round);
        EXPECT_OK(shared.kernel<int*>("fall"));
        if (number == round) {
          EXPECT_OK(reload_physics(shared.handle(), revision));
        }
        const int result = fall();
        EXPECT_TRUE(result == 1 || result == 10) << result;
      }
    });
  }
}

// A read on stream 0 must see the adds on each sort of blocking stream. Half of the threads end inside the scene.
TEST(Threads, ShareAnOwnStreamThroughReloadsAndAutomaticFrames) {
  const std::string revision = test_image("revision10.fatbin");
  cudartLiteSceneOptions options{};
  options.flags = cudartLiteSceneOwnStream;
  const Scene shared(options);
  const auto work = [&](int number) {
    const Scene neighbour(options);
    const Stream hosts;
    ASSERT_OK(cudartLiteScenePush(shared.handle()));
    const Stream created;
    const DeviceInts total;
    int adds = 0;
    for (cudaStream_t stream : {cudaStream_t{hosts}, cudaStream_t{created}, cudaStreamPerThread, neighbour.stream()}) {
      for (int i = 0; i < 12; ++i, ++adds) launch_add(total.get(), 1, i / 3 % 2 == 0 ? nullptr : stream);
      EXPECT_EQ(total.first(), adds);
    }
    EXPECT_OK(number % 4 == 0 ? reload_physics(shared.handle(), revision) : cudaDeviceSynchronize());
    if (number % 2 == 0) {
      EXPECT_OK(cudartLiteScenePop());
    }
  };
  for (int round = 0; round < 4; ++round) {
    ASSERT_OK(cudartLiteSetAutomaticFrames(round % 2));
    std::vector<std::jthread> threads(8);
    for (int number = 0; number < 8; ++number) threads[number] = std::jthread(work, number);
  }
}

// Runs `round` a tenth of `count` times to warm up, and then `count` times.
template <class Round>
void expect_flat_memory(int count, Round round) {
  for (int i = 0; i < count / 10; ++i) round(i);
  ASSERT_OK(cudaDeviceSynchronize());
  const ptrdiff_t heap = heap_in_use();
  const ptrdiff_t device = device_memory_in_use();
  for (int i = 0; i < count; ++i) round(i);
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_LT(heap_in_use() - heap, count) << "a byte or more in each round";
  EXPECT_LE(device_memory_in_use() - device, 0);
}

TEST(Soak, AHundredThousandScenes) {
  static const char kernel = 0;
  const Registration image(fatbin_of(store_ptx("7")), &kernel);
  const DeviceInts out;
  expect_flat_memory(100'000, [&](int round) {
    const Scene scene;
    const auto inside = scene.enter();
    // Loading takes a GPU a hundred times as long as all the rest.
    if (round % 20 == 0 || is_simulated()) launch_store(&kernel, out.get());
  });
  EXPECT_OK(cudaGetLastError());
  EXPECT_EQ(out.first(), 7);
}

TEST(Soak, AMillionFrames) {
  const Stream stream;
  const DeviceInts total;
  int expected = 0;
  expect_flat_memory(1'000'000, [&](int round) {
    const cudart_lite::Frame frame(stream);
    // One in a hundred has another sequence.
    const int kernels = round % 100 == 0 ? 1 + round / 100 % 31 : 1;
    for (int i = 0; i < kernels; ++i) launch_add(total.get(), round % 3, stream);
    expected += kernels * (round % 3);
  });
  EXPECT_EQ(total.first(), expected);
}

}  // namespace
