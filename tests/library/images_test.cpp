// Images that are added, removed and reloaded at run time.
#include <cudart_lite/texture_references.h>

#include "tests/support/scenes.h"

using cudart_lite::Scene;
using cudart_lite::Shape;

namespace {

// A kernel `peek(int* out)` that stores `expression`, in which `v` is the variable `tally`.
std::string peek_ptx(const std::string& expression, const std::string& parameter = ".u64") {
  return ".version 7.8\n.target sm_75\n.address_size 64\n.visible .global .u32 tally = 5;\n"
         ".visible .entry peek(.param " +
         parameter + " out) { .reg .u64 p; .reg .u32 v; ld.param" + parameter +
         " p, [out]; ld.global.u32 v, [tally]; " + expression + "; st.u32 [p], v; ret; }\n";
}

cudaError_t add_image(const Scene& scene, const std::string& code, cudartLiteImage_t* image = nullptr) {
  return cudartLiteSceneAddImage(scene.handle(), "extra", code.data(), code.size(), image);
}

int run_by_name(const Scene& scene, const char* name) {
  const DeviceInts out;
  EXPECT_OK(scene.kernel<int*>(name).launch(Shape(1, 1), nullptr, out.get()));
  return out.first();
}

// The handle of an added image's symbol, where a linked one has the same name.
const void* symbol_in(const Scene& scene, cudartLiteImage_t image, const char* name) {
  struct Search {
    cudartLiteImage_t image;
    std::string name;
    const void* found;
  } search{image, name, nullptr};
  const auto visit = [](const cudartLiteSymbolInfo* symbol, void* closure) {
    auto& wanted = *static_cast<Search*>(closure);
    if (symbol->image == wanted.image && symbol->name == wanted.name) wanted.found = symbol->handle;
  };
  EXPECT_OK(cudartLiteSceneListSymbols(scene.handle(), visit, &search));
  return search.found;
}

// The simulator cannot run machine code.
std::vector<std::pair<std::string, int>> revisions() {
  std::vector<std::pair<std::string, int>> files = {
      {"revision10.fatbin", 10}, {"revision20.ptx", 20}, {"compressed.fatbin", 40}};
  if (!is_simulated()) files.emplace_back("revision30.cubin", 30);
  return files;
}

TEST(Images, AreAddedAndRemoved) {
  const Scene scene;
  const Scene other;
  const auto inside = scene.enter();
  cudartLiteImage_t image = 0;
  ASSERT_OK(add_image(scene, peek_ptx("add.u32 v, v, 1"), &image));
  EXPECT_EQ(run_by_name(scene, "peek"), 6);
  EXPECT_OK(scene.variable<int>("tally").set(20));
  EXPECT_EQ(run_by_name(scene, "peek"), 21);
  EXPECT_FAILS(other.kernel<int*>("peek").error(), cudaErrorSymbolNotFound, "peek");

  const auto peek = scene.kernel<int*>("peek");
  EXPECT_OK(cudartLiteSceneRemoveImage(scene.handle(), image));
  EXPECT_FAILS(peek.launch(Shape(1, 1), nullptr, nullptr), cudaErrorInvalidResourceHandle, "removed");
  EXPECT_FAILS(cudartLiteSceneRemoveImage(scene.handle(), image), cudaErrorInvalidResourceHandle, "no image");
  EXPECT_FAILS(cudartLiteSceneRemoveImage(scene.handle(), image_holding(scene.handle(), fall_kernel())),
               cudaErrorInvalidValue, "cannot be removed");
}

TEST(Images, ComeInEveryForm) {
  const Scene scene;
  const auto inside = scene.enter();
  const DeviceInts out;
  for (const auto& [file, revision] : revisions()) {
    cudartLiteImage_t image = 0;
    ASSERT_OK(add_image(scene, test_image(file), &image)) << file;
    const cudart_lite::Kernel<int*> kernel(symbol_in(scene, image, "physics::fall(int*)"));
    EXPECT_OK(kernel.launch(Shape(1, 1), nullptr, out.get())) << file;
    EXPECT_EQ(out.first(), revision);
    // A compressed image's variables are found too.
    EXPECT_FAILS(scene.variable<int>("physics::gravity").error(), cudaErrorInvalidValue, "any of 2") << file;
    EXPECT_OK(cudartLiteSceneRemoveImage(scene.handle(), image));
  }
}

TEST(Images, MayBeTextAsWindowsSavesIt) {
  std::string code = "\xEF\xBB\xBF";
  for (const char letter : peek_ptx("add.u32 v, v, 2")) code += letter == '\n' ? "\r\n" : std::string(1, letter);
  const Scene scene;
  const auto inside = scene.enter();
  ASSERT_OK(add_image(scene, code));
  EXPECT_EQ(run_by_name(scene, "peek"), 7);
}

// Each letter of `text` in `width` bytes.
std::string widened(const std::u32string& text, int width, bool big_endian) {
  std::string wide;
  for (const char32_t letter : text) {
    for (int i = 0; i < width; ++i) wide += static_cast<char>(letter >> 8 * (big_endian ? width - 1 - i : i));
  }
  return wide;
}

TEST(Images, InWideTextAreRefusedByName) {
  const Scene scene;
  const auto inside = scene.enter();
  const std::string code = peek_ptx("add.u32 v, v, 2");
  cudartLiteImage_t image = 0;
  ASSERT_OK(add_image(scene, code, &image));
  for (const auto& [width, name] : {std::pair{2, "UTF-16"}, {4, "UTF-32"}}) {
    for (const char32_t* start : {U"", U"\uFEFF", U"\n"}) {
      for (const bool big_endian : {false, true}) {
        const std::string wide = widened(start + std::u32string(code.begin(), code.end()), width, big_endian);
        EXPECT_FAILS(add_image(scene, wide), cudaErrorInvalidPtx, name);
        EXPECT_FAILS(cudartLiteSceneReloadImage(scene.handle(), image, wide.data(), wide.size()), cudaErrorInvalidPtx,
                     name);
      }
    }
  }
  EXPECT_EQ(run_by_name(scene, "peek"), 7);
}

TEST(Images, BadOnesAreRefused) {
  const Scene scene;
  EXPECT_FAILS(add_image(scene, ""), cudaErrorInvalidValue, "empty");
  EXPECT_FAILS(add_image(scene, peek_ptx("add.u32 v, nothing, 1")), cudaErrorInvalidPtx, "extra", "nothing");
  for (const char* file : {"revision10.fatbin", "revision30.cubin"}) {
    const std::string code = test_image(file);
    for (const size_t size : {size_t{4}, size_t{20}, code.size() / 2, code.size() - 1}) {
      EXPECT_FAILS(add_image(scene, code.substr(0, size)), cudaErrorInvalidKernelImage, "truncated") << file << size;
    }
  }
  EXPECT_EQ(info_of(scene).loadedImages, 0U);
}

TEST(HotReload, RunsNewCodeAtOldCallSitesAndKeepsVariables) {
  const Scene scene;
  const Scene other;
  const auto inside = scene.enter();
  const auto recall = scene.kernel<int*>("recall");
  const DeviceInts out;
  ASSERT_OK(set_gravity(3));
  int steps = 1;
  EXPECT_EQ(fall(), 3);
  for (const auto& [file, revision] : revisions()) {
    ASSERT_OK(reload_physics(scene.handle(), test_image(file))) << file;
    EXPECT_EQ(fall(), 3 * revision);
    EXPECT_EQ(read_int(steps_symbol()), ++steps);
    EXPECT_EQ(*scene.variable<int>("score").address(), steps);
    // `history` has another size in each revision, so it starts afresh.
    EXPECT_OK(recall.launch(Shape(1, 1), nullptr, out.get()));
    EXPECT_EQ(out.first(), revision);
  }
  const auto elsewhere = other.enter();
  EXPECT_EQ(fall(), 1);
}

TEST(HotReload, KeepsFunctionAttributesAndOutlastsAReset) {
  const Scene scene;
  const auto inside = scene.enter();
  cudaFuncAttributes attributes{};
  ASSERT_OK(cudaFuncSetAttribute(fall_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  ASSERT_OK(reload_physics(scene.handle(), test_image("revision20.ptx")));
  EXPECT_OK(cudaFuncGetAttributes(&attributes, fall_kernel()));
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 60000);
  EXPECT_OK(cudaDeviceReset());
  EXPECT_EQ(fall(), 20);
}

TEST(HotReload, KeepsTheOldCodeWhenItRefuses) {
  const Scene scene;
  const auto inside = scene.enter();
  ASSERT_OK(set_gravity(3));
  EXPECT_FAILS(reload_physics(scene.handle(), test_image("changed_parameters.ptx")), cudaErrorInvalidValue,
               "parameters of physics::fall(int*) have changed");
  EXPECT_FAILS(reload_physics(scene.handle(), peek_ptx("mov.u32 v, 0")), cudaErrorInvalidValue, "lacks kernel");
  EXPECT_FAILS(reload_physics(scene.handle(), peek_ptx("nonsense(")), cudaErrorInvalidPtx, "old code");
  EXPECT_EQ(fall(), 3);
}

TEST(HotReload, WorksOnAddedImages) {
  const Scene scene;
  const auto inside = scene.enter();
  cudartLiteImage_t image = 0;
  const auto reload = [&](const std::string& code) {
    return cudartLiteSceneReloadImage(scene.handle(), image, code.data(), code.size());
  };
  ASSERT_OK(add_image(scene, peek_ptx("add.u32 v, v, 1"), &image));
  const auto peek = scene.kernel<int*>("peek");
  EXPECT_OK(scene.variable<int>("tally").set(30));
  EXPECT_FAILS(reload(peek_ptx("add.u32 v, v, 1", ".u32")), cudaErrorInvalidValue, "parameters of peek");
  EXPECT_OK(reload(peek_ptx("add.u32 v, v, v")));
  EXPECT_EQ(scene.kernel<int*>("peek").handle(), peek.handle());
  EXPECT_EQ(run_by_name(scene, "peek"), 60);
}

// Stores texel 1 of the reference `row`, plus `offset`.
std::string texture_ptx(int offset) {
  return ".version 7.8\n.target sm_75\n.address_size 64\n.global .texref row;\n"
         ".visible .entry fetch(.param .u64 out) { .reg .u64 p; .reg .s32 i, r, g, b, a; ld.param.u64 p, [out];"
         "mov.s32 i, 1; tex.1d.v4.s32.s32 {r, g, b, a}, [row, {i}]; add.s32 r, r, " +
         std::to_string(offset) + "; st.s32 [p], r; ret; }\n";
}

cudaError_t bind_row(const Scene& scene, const DeviceInts& texels) {
  cudaResourceDesc resource{};
  const cudaTextureDesc sampling{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {texels.get(), cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindSigned), texels.bytes()};
  return cudartLiteSceneBindTexture(scene.handle(), "row", &resource, &sampling);
}

TEST(TextureBindings, ArePrivateAndOutlastAReload) {
  const Scene scenes[2];
  const DeviceInts texels[2] = {DeviceInts(4), DeviceInts(4)};
  cudartLiteImage_t images[2] = {};
  for (int i = 0; i < 2; ++i) {
    launch_add(texels[i].get() + 1, 10 + i);
    ASSERT_OK(add_image(scenes[i], texture_ptx(0), &images[i]));
    ASSERT_OK(bind_row(scenes[i], texels[i]));
  }
  for (int i = 0; i < 2; ++i) {
    const auto inside = scenes[i].enter();
    const std::string code = texture_ptx(100);
    EXPECT_EQ(run_by_name(scenes[i], "fetch"), 10 + i);
    EXPECT_OK(cudartLiteSceneReloadImage(scenes[i].handle(), images[i], code.data(), code.size()));
    EXPECT_EQ(run_by_name(scenes[i], "fetch"), 110 + i);
  }
  EXPECT_FAILS(cudartLiteSceneBindSurface(scenes[0].handle(), "row", nullptr), cudaErrorSymbolNotFound, "surface");
}

TEST(SurfaceBindings, AreMadeByName) {
  const Scene scene;
  const auto inside = scene.enter();
  ASSERT_OK(
      add_image(scene,
                ".version 7.8\n.target sm_75\n.address_size 64\n.global .surfref canvas;\n"
                ".visible .entry paint() { .reg .b32 x; mov.b32 x, 4; sust.b.1d.b32.trap [canvas, {x}], {x}; ret; }"));
  const cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindSigned);
  cudaArray_t array = nullptr;
  int texel = 0;
  ASSERT_OK(cudaMallocArray(&array, &format, 2, 0, cudaArraySurfaceLoadStore));
  EXPECT_OK(cudartLiteSceneBindSurface(scene.handle(), "canvas", array));
  EXPECT_OK(scene.kernel<>("paint").launch(Shape(1, 1), nullptr));
  EXPECT_OK(cudaMemcpy2DFromArray(&texel, 4, array, 4, 0, 4, 1, cudaMemcpyDeviceToHost));
  EXPECT_EQ(texel, 4);
  EXPECT_OK(cudaFreeArray(array));
}

TEST(TextureBindings, ARebindInAFrameTakesEffectInOrder) {
  const Scene scene;
  const auto inside = scene.enter();
  const Stream stream;
  const DeviceInts texels[2] = {DeviceInts(4), DeviceInts(4)};
  const DeviceInts out(2);
  ASSERT_OK(add_image(scene, texture_ptx(0)));
  for (int step = 1; step <= 4; ++step) {
    const cudart_lite::Frame frame(stream);
    for (int i = 0; i < 2; ++i) {
      launch_add(texels[i].get() + 1, 1 + i, stream);
      EXPECT_OK(bind_row(scene, texels[i]));
      EXPECT_OK(scene.kernel<int*>("fetch").launch(Shape(1, 1), stream, out.get() + i));
    }
    EXPECT_EQ(out.read(), (std::vector{step, 2 * step}));
  }
}

}  // namespace
