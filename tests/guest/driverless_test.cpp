// A program with kernels starts on a machine with no driver, and can choose its CPU path.
#include <dlfcn.h>

#include "tests/support/expect.h"
#include "tests/support/physics.h"

TEST(NoDriver, IsAnErrorThatSaysSo) {
  if (dlopen("libcuda.so.1", RTLD_NOW) != nullptr) GTEST_SKIP() << "this machine has a driver";
  int number = -1;
  EXPECT_OK(cudaDriverGetVersion(&number));
  EXPECT_EQ(number, 0);
  EXPECT_FAILS(cudaGetDeviceCount(&number), cudaErrorInsufficientDriver, "no NVIDIA driver is installed");
  launch_fall(nullptr);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInsufficientDriver);
  EXPECT_EQ(cudart_lite::Scene().error(), cudaErrorInsufficientDriver);
  host_score() += 3;
  EXPECT_EQ(host_score(), 3);
}
