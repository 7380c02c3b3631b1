// For programs that cudart_lite_allow_restarts() has been called on.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

// Death tests then run in a fresh copy of this program, and not in a fork of it.
inline void restart_for_death_tests() {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
#ifdef EMULATOR_WORDS
  testing::internal::SetInjectableArgvs(
      std::vector<std::string>{"/usr/bin/env", EMULATOR_WORDS, std::filesystem::read_symlink("/proc/self/exe")});
#endif
}
