// A reload keeps what the program changed, and takes what the programmer edited.
#include "tests/reload/state.h"

#include <array>

#include "tests/support/hidden_unpackers.h"
#include "tests/support/scenes.h"

namespace {

class ReloadedState : public testing::Test {
 protected:
  // Edit 2 is from another path and has more functions. Edit 3 has the linked code's functions.
  cudaError_t reload(int edit) const {
    return reload_from(form_of_code() + std::string(edit == 2 ? "2.fatbin" : "3.image"));
  }
  cudaError_t reload_from(const std::string& file) const {
    const std::string code = read_file(built_file(file.c_str()));
    return cudartLiteSceneReloadImage(scene_.handle(), image_holding(scene_.handle(), look_kernel()), code.data(),
                                      code.size());
  }

  static Seen look() {
    const DeviceInts out(sizeof(Seen) / sizeof(int));
    Seen seen{};
    launch_look(reinterpret_cast<Seen*>(out.get()), 0);
    EXPECT_OK(cudaGetLastError());
    EXPECT_OK(cudaMemcpy(&seen, out.get(), sizeof seen, cudaMemcpyDeviceToHost));
    return seen;
  }
  static std::array<int, 4> materials() { return std::to_array(look().materials); }
  static cudaError_t set(const void* symbol, int value) { return cudaMemcpyToSymbol(symbol, &value, sizeof value); }

  const cudart_lite::Scene scene_;
  const cudart_lite::Scene::Entry inside_ = scene_.enter();
};

TEST_F(ReloadedState, PrivateVariablesKeepTheirValuesAndStayReachable) {
  for (const int edit : {2, 3, 2}) {
    ASSERT_OK(set(gravity_variable(), 10 + edit));
    ASSERT_OK(set(wind_variable(), 20 + edit));
    ASSERT_OK(set(heat_variable(), 30 + edit));
    ASSERT_OK(reload(edit));
    const Seen seen = look();
    EXPECT_EQ((std::array{seen.gravity, seen.wind, seen.heat}), (std::array{10 + edit, 20 + edit, 30 + edit}));
    EXPECT_EQ(read_int(wind_variable()), 20 + edit);
  }
}

TEST_F(ReloadedState, CodeThatIsNotLinkedIsRefusedByName) {
  EXPECT_FAILS(reload_from("unlinked.fatbin"), cudaErrorInvalidKernelImage, "nvcc -dlink -fatbin");
}

// Whether an image is all compressed, and keeps its id, depends on the toolkit.
TEST_F(ReloadedState, NoneIsLostToCodeThatCannotBeUnpacked) {
  const HiddenUnpackers hidden;
  ASSERT_OK(set(gravity_variable(), 9));
  for (const int edit : {2, 3}) {
    if (const cudaError_t error = reload(edit); error != cudaSuccess) {
      EXPECT_FAILS(error, cudaErrorNotSupported, "--no-compress");
    }
    EXPECT_EQ(look().gravity, 9);
  }
}

TEST_F(ReloadedState, StaticsOfFunctionsGoOnCounting) {
  int calls = look().calls;
  for (const int edit : {2, 3, 2}) {
    ASSERT_OK(reload(edit));
    const Seen seen = look();
    ++calls;
    EXPECT_EQ((std::array{seen.calls, seen.inner_calls, seen.private_calls, seen.score}),
              (std::array{calls, 10 * calls, 100 * calls, calls}));
  }
}

TEST_F(ReloadedState, EditedInitialisersTakeEffect) {
  EXPECT_EQ(look().table, 5);
  for (const int edit : {2, 3, 2}) {
    ASSERT_OK(reload(edit));
    const Seen seen = look();
    EXPECT_EQ((std::array{seen.table, seen.tuning, seen.heat}), (std::array{5 * edit, 100 * edit, edit}));
    EXPECT_EQ(materials(), (std::array{10 * edit, 11 * edit, 12 * edit, 13 * edit}));
  }
}

TEST_F(ReloadedState, AChangedVariableIsKeptWhole) {
  ASSERT_OK(set(limits_variable(), 9));
  ASSERT_OK(reload(2));
  EXPECT_EQ(std::to_array(look().limits), (std::array{9, 1}));
}

TEST_F(ReloadedState, AChangedStructPointsAtTheNewCode) {
  launch_change(Change::kBody);
  for (const int edit : {2, 3, 2}) {
    ASSERT_OK(reload(edit));
    const Seen seen = look();
    EXPECT_EQ((std::array{seen.body_count, seen.body_force, seen.body_heat, seen.body_name}),
              (std::array{42, 11 * edit, edit, int{'n'}}));
  }
}

TEST_F(ReloadedState, AClearedEntryStaysCleared) {
  launch_change(Change::kClearMaterial);
  ASSERT_OK(reload(2));
  EXPECT_EQ(materials(), (std::array{20, 22, 0, 26}));
}

TEST_F(ReloadedState, AnEntryThatWasSetNamesTheSameFunction) {
  launch_change(Change::kOneMaterial);
  launch_change(Change::kChosen);
  ASSERT_OK(reload(3));
  EXPECT_EQ(materials(), (std::array{39, 33, 36, 39}));
  EXPECT_EQ(look().chosen, 36);
}

TEST_F(ReloadedState, ExchangedEntriesStayExchanged) {
  launch_change(Change::kTwoMaterials);
  ASSERT_OK(reload(3));
  EXPECT_EQ(materials(), (std::array{39, 33, 36, 30}));
}

TEST_F(ReloadedState, PointersToVariablesAndVirtualTablesMove) {
  launch_change(Change::kCursor);
  launch_change(Change::kShape);
  for (const int edit : {2, 3}) {
    ASSERT_OK(reload(edit));
    const Seen seen = look();
    EXPECT_EQ((std::array{seen.cursor, seen.shape}), (std::array{3 * edit, 7 * edit}));
  }
}

}  // namespace
