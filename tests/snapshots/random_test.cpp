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

cudart_lite::Scene make_scene(bool has_own_stream) {
  cudartLiteSceneOptions options{};
  options.flags = has_own_stream ? cudartLiteSceneOwnStream : 0;
  return cudart_lite::Scene(options);
}

struct World {
  explicit World(bool has_own_stream) : scene(make_scene(has_own_stream)) {
    const auto inside = scene.enter();
    created.emplace();
    EXPECT_OK(set_gravity(state.gravity));
  }

  cudart_lite::Scene scene;
  const DeviceInts out{2};
  const Stream hosts;
  std::optional<Stream> created;
  cudaStream_t latest = nullptr;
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
  explicit Program(unsigned seed) : random_(seed), is_framed_(seed % 3 == 1), has_own_streams_(seed % 2 == 1) {
    EXPECT_OK(cudartLiteSetAutomaticFrames(seed % 3 == 2));
    EXPECT_OK(cudaDeviceSynchronize());
  }

  void run() {
    for (int stretch = 0; stretch < 12 && !testing::Test::HasFailure(); ++stretch) {
      World& world = worlds_[below(2)];
      const auto inside = world.scene.enter();
      std::optional<cudart_lite::Frame> frame;
      if (is_framed_) frame.emplace(below(2) == 0 ? any_stream(world) : cudartLiteAllStreams);
      for (size_t left = below(20); left != 0; --left) act(world);
      for (World& each : worlds_) check(each);
    }
    for (World& world : worlds_) {
      const auto inside = world.scene.enter();
      while (!world.state.buffers.empty()) free_one(world);
      EXPECT_OK(cudaDeviceSynchronize());
    }
  }

  int restores = 0;
  int refusals = 0;
  int reloads = 0;

 private:
  size_t below(size_t limit) { return random_() % limit; }
  auto any_buffer(State& state) {
    return std::next(state.buffers.begin(), static_cast<long>(below(state.buffers.size())));
  }

  cudaStream_t any_stream(const World& world) {
    const cudaStream_t all[] = {nullptr, nullptr, world.hosts, *world.created, cudaStreamPerThread, cudaStreamLegacy};
    return has_own_streams_ ? all[below(std::size(all))] : stream_;
  }
  // One that is in order with the world's earlier work. A scene's own stream 0 is so with each blocking stream.
  cudaStream_t next_stream(World& world) {
    if (!has_own_streams_) return stream_;
    if (below(3) == 0) world.latest = world.latest == nullptr ? any_stream(world) : nullptr;
    return world.latest;
  }

  void act(World& world) {
    const size_t choice = below(100);
    if (choice < 18 || world.state.buffers.empty()) return allocate_one(world);
    if (choice < 22) return free_one(world);
    if (choice < 25) return switch_saving(world);
    if (choice < 27) return reload(world);
    if (choice < 42) return save(worlds_[below(2)], saved_[below(3)]);
    if (choice < 62) return restore(worlds_[below(2)], saved_[below(3)]);
    step(world);
  }

  void allocate_one(World& world) {
    State& state = world.state;
    cudaStream_t stream = next_stream(world);
    Buffer& buffer = state.buffers[++last_buffer_];
    buffer.bytes = pattern(1 + below(below(8) == 0 ? 20'000 : 600), last_buffer_);
    const size_t bytes = buffer.bytes.size();
    const size_t kind = below(4);
    buffer.is_ordered = kind == 0;
    ASSERT_OK(kind == 0   ? cudaMallocAsync(&buffer.address, bytes, stream)
              : kind == 1 ? cudaMallocManaged(&buffer.address, bytes)
                          : cudaMalloc(&buffer.address, bytes));
    ASSERT_OK(cudaMemcpyAsync(buffer.address, buffer.bytes.data(), bytes, cudaMemcpyDefault, stream));
    if (kind == 1) {
      ASSERT_OK(cudaStreamSynchronize(stream));  // such a copy may read its source late
    }
  }

  void free_one(World& world) {
    State& state = world.state;
    cudaStream_t stream = next_stream(world);
    const Buffer buffer = std::move(state.buffers.extract(any_buffer(state)).mapped());
    ASSERT_OK(buffer.is_ordered ? cudaFreeAsync(buffer.address, stream) : cudaFree(buffer.address));
  }

  void switch_saving(World& world) {
    Buffer& buffer = any_buffer(world.state)->second;
    buffer.is_saved = !buffer.is_saved;
    ASSERT_OK(cudartLiteSceneSetAllocationSaved(world.scene.handle(), buffer.address, buffer.is_saved));
  }

  void reload(World& world) {
    world.revision = below(2) == 0 ? 10 : 20;
    ++world.state.reloads;
    ++reloads;
    ASSERT_OK(reload_physics(world.scene.handle(),
                             test_image(world.revision == 10 ? "revision10.fatbin" : "revision20.ptx")));
  }

  void step(World& world) {
    State& state = world.state;
    cudaStream_t stream = next_stream(world);
    Buffer& buffer = any_buffer(state)->second;
    const int amount = static_cast<int>(below(200));
    launch_scramble(buffer.address, buffer.bytes.size(), amount, stream);
    for (unsigned char& byte : buffer.bytes) byte = 3 * byte + amount;
    state.gravity = 2 + amount;
    ASSERT_OK(
        cudaMemcpyToSymbolAsync(gravity_symbol(), &state.gravity, sizeof(int), 0, cudaMemcpyHostToDevice, stream));
    launch_fall(world.out.get(), stream);
    launch_count(world.out.get(), stream);
    ++state.steps;
    ++state.counted;
  }

  void save(World& world, Saved& saved) {
    ASSERT_OK(saved.snapshot.save(world.scene, next_stream(world)));
    saved.world = &world;
    saved.state = world.state;
    std::erase_if(saved.state.buffers, [](const auto& each) { return !each.second.is_saved; });
  }

  void restore(World& world, const Saved& saved) {
    State& state = world.state;
    const bool may =
        saved.world == &world && saved.state.reloads == state.reloads &&
        std::ranges::all_of(saved.state.buffers, [&](const auto& each) { return state.buffers.contains(each.first); });
    cudaStream_t before = world.latest;
    const cudaError_t result = saved.snapshot.restore(world.scene, next_stream(world));
    ASSERT_EQ(result == cudaSuccess, may) << cudartLiteGetErrorDetail();
    cudaGetLastError();
    ++(may ? restores : refusals);
    if (!may) {
      world.latest = before;  // it has ordered nothing
      return;
    }
    for (const auto& [number, buffer] : saved.state.buffers) state.buffers[number].bytes = buffer.bytes;
    state.gravity = saved.state.gravity;
    state.steps = saved.state.steps;
    state.counted = saved.state.counted;
  }

  void check(World& world) {
    const auto inside = world.scene.enter();
    State& state = world.state;
    cudaStream_t stream = next_stream(world);
    launch_fall(world.out.get(), stream);
    launch_count(world.out.get() + 1, stream);
    ASSERT_OK(cudaStreamSynchronize(stream));
    EXPECT_EQ(world.out.read(), std::vector({state.gravity * world.revision, ++state.counted}));
    EXPECT_EQ(read_int(steps_symbol()), ++state.steps);
    EXPECT_EQ(allocations_of(world.scene).size(), state.buffers.size());
    for (const auto& [number, buffer] : state.buffers)
      EXPECT_TRUE(read_bytes(buffer.address, buffer.bytes.size()) == buffer.bytes) << "buffer " << number;
  }

  std::mt19937 random_;
  const bool is_framed_;
  const bool has_own_streams_;
  const Stream stream_{cudaStreamNonBlocking};
  World worlds_[2] = {World(has_own_streams_), World(has_own_streams_)};
  Saved saved_[3];
  int last_buffer_ = 0;
};

TEST(RandomSnapshots, AgreeWithAModel) {
  const char* const wanted = getenv("RANDOM_PROGRAMS");
  int restores = 0;
  int refusals = 0;
  int reloads = 0;
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 24); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Program program(seed);
    program.run();
    restores += program.restores;
    refusals += program.refusals;
    reloads += program.reloads;
  }
  EXPECT_GT(restores, 0);
  EXPECT_GT(refusals, 0);
  EXPECT_GT(reloads, 0);
}

}  // namespace
