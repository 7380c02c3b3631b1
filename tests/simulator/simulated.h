// The control interface of the simulator that the test is linked against.
#pragma once

#include <string>

#include "simulator/control.h"
#include "tests/simulator/fixture.h"

#define CONTROL(name) SIMULATOR_CONTROL(RTLD_DEFAULT, cudartLiteSimulator##name)

inline size_t live(const char* kind) { return CONTROL(Live)(kind); }

inline std::string last_fault() {
  char text[1024];
  CONTROL(LastFault)(text, sizeof text);
  return text;
}
