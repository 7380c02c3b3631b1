// Seeded random programs on two scenes must agree with a model on the host.
// RANDOM_PROGRAMS=1000 makes a longer run.
#include <algorithm>
#include <map>
#include <optional>

#include "tests/snapshots/hidden_state.h"
#include "tests/snapshots/memory.h"

namespace {

struct Buffer {
  void* address = nullptr;
  Bytes bytes;
  bool is_saved = true;
  bool is_ordered = false;
};

struct State {
  std::map<int, Buffer> buffers;  // by a number that is never reused
  int gravity = 5;
  int steps = 0;
  int counted = 0;
  int reloads = 0;
};

struct World {
  cudart_lite::Scene scene;
  State state;
  int revision = 1;
};

struct Saved {
  cudart_lite::Snapshot snapshot;
  const World* world = nullptr;
  State state;
};

class Program {
 public:
  explicit Program(unsigned seed) : random_(seed), is_framed_(seed % 3 == 1) {
    EXPECT_OK(cudartLiteSetAutomaticFrames(seed % 3 == 2));
    for (World& world : worlds_) {
      const auto inside = world.scene.enter();
      EXPECT_OK(set_gravity(world.state.gravity));
    }
    EXPECT_OK(cudaDeviceSynchronize());
  }

  void run() {
    for (int stretch = 0; stretch < 12 && !testing::Test::HasFailure(); ++stretch) {
      World& world = worlds_[below(2)];
      const auto inside = world.scene.enter();
      std::optional<cudart_lite::Frame> frame;
      if (is_framed_) frame.emplace(below(2) == 0 ? cudaStream_t{stream_} : cudartLiteAllStreams);
      for (size_t left = below(20); left != 0; --left) act(world);
      for (World& each : worlds_) check(each);
    }
    for (World& world : worlds_) {
      while (!world.state.buffers.empty()) free_one(world.state);
    }
  }

  int restores = 0;
  int refusals = 0;

 private:
  size_t below(size_t limit) { return random_() % limit; }
  auto any_buffer(State& state) {
    return std::next(state.buffers.begin(), static_cast<long>(below(state.buffers.size())));
  }

  void act(World& world) {
    const size_t choice = below(100);
    if (choice < 18 || world.state.buffers.empty()) return allocate_one(world.state);
    if (choice < 22) return free_one(world.state);
    if (choice < 25) return switch_saving(world);
    if (choice < 26) return reload(world);
    if (choice < 42) return save(worlds_[below(2)], saved_[below(3)]);
    if (choice < 62) return restore(worlds_[below(2)], saved_[below(3)]);
    step(world.state);
  }

  void allocate_one(State& state) {
    Buffer& buffer = state.buffers[++last_buffer_];
    buffer.bytes = pattern(1 + below(below(8) == 0 ? 20'000 : 600), last_buffer_);
    const size_t bytes = buffer.bytes.size();
    const size_t kind = below(4);
    buffer.is_ordered = kind == 0;
    ASSERT_OK(kind == 0   ? cudaMallocAsync(&buffer.address, bytes, stream_)
              : kind == 1 ? cudaMallocManaged(&buffer.address, bytes)
                          : cudaMalloc(&buffer.address, bytes));
    ASSERT_OK(cudaMemcpyAsync(buffer.address, buffer.bytes.data(), bytes, cudaMemcpyDefault, stream_));
    if (kind == 1) {
      ASSERT_OK(cudaStreamSynchronize(stream_));  // such a copy may read its source late
    }
  }

  void free_one(State& state) {
    const Buffer buffer = std::move(state.buffers.extract(any_buffer(state)).mapped());
    ASSERT_OK(buffer.is_ordered ? cudaFreeAsync(buffer.address, stream_) : cudaFree(buffer.address));
  }

  void switch_saving(World& world) {
    Buffer& buffer = any_buffer(world.state)->second;
    buffer.is_saved = !buffer.is_saved;
    ASSERT_OK(cudartLiteSceneSetAllocationSaved(world.scene.handle(), buffer.address, buffer.is_saved));
  }

  void reload(World& world) {
    world.revision = below(2) == 0 ? 10 : 20;
    ++world.state.reloads;
    ASSERT_OK(reload_physics(world.scene.handle(),
                             test_image(world.revision == 10 ? "revision10.fatbin" : "revision20.ptx")));
  }

  void step(State& state) {
    Buffer& buffer = any_buffer(state)->second;
    const int amount = static_cast<int>(below(200));
    launch_scramble(buffer.address, buffer.bytes.size(), amount, stream_);
    for (unsigned char& byte : buffer.bytes) byte = 3 * byte + amount;
    state.gravity = 2 + amount;
    ASSERT_OK(
        cudaMemcpyToSymbolAsync(gravity_symbol(), &state.gravity, sizeof(int), 0, cudaMemcpyHostToDevice, stream_));
    launch_fall(out_.get(), stream_);
    launch_count(out_.get(), stream_);
    ++state.steps;
    ++state.counted;
  }

  void save(const World& world, Saved& saved) {
    ASSERT_OK(saved.snapshot.save(world.scene, stream_));
    saved.world = &world;
    saved.state = world.state;
    std::erase_if(saved.state.buffers, [](const auto& each) { return !each.second.is_saved; });
  }

  void restore(World& world, const Saved& saved) {
    State& state = world.state;
    const bool may =
        saved.world == &world && saved.state.reloads == state.reloads &&
        std::ranges::all_of(saved.state.buffers, [&](const auto& each) { return state.buffers.contains(each.first); });
    const cudaError_t result = saved.snapshot.restore(world.scene, stream_);
    ASSERT_EQ(result == cudaSuccess, may) << cudartLiteGetErrorDetail();
    cudaGetLastError();
    ++(may ? restores : refusals);
    if (!may) return;
    for (const auto& [number, buffer] : saved.state.buffers) state.buffers[number].bytes = buffer.bytes;
    state.gravity = saved.state.gravity;
    state.steps = saved.state.steps;
    state.counted = saved.state.counted;
  }

  void check(World& world) {
    const auto inside = world.scene.enter();
    State& state = world.state;
    launch_fall(out_.get(), stream_);
    launch_count(out_.get() + 1, stream_);
    ASSERT_OK(cudaStreamSynchronize(stream_));
    EXPECT_EQ(out_.read(), std::vector({state.gravity * world.revision, ++state.counted}));
    EXPECT_EQ(read_int(steps_symbol()), ++state.steps);
    EXPECT_EQ(allocations_of(world.scene).size(), state.buffers.size());
    for (const auto& [number, buffer] : state.buffers)
      EXPECT_TRUE(read_bytes(buffer.address, buffer.bytes.size()) == buffer.bytes) << "buffer " << number;
  }

  std::mt19937 random_;
  const bool is_framed_;
  const Stream stream_{cudaStreamNonBlocking};
  const DeviceInts out_{2};
  World worlds_[2];
  Saved saved_[3];
  int last_buffer_ = 0;
};

TEST(RandomSnapshots, AgreeWithAModel) {
  const char* const wanted = getenv("RANDOM_PROGRAMS");
  int restores = 0;
  int refusals = 0;
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 12); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Program program(seed);
    program.run();
    restores += program.restores;
    refusals += program.refusals;
  }
  EXPECT_GT(restores, 0);
  EXPECT_GT(refusals, 0);
}

}  // namespace
