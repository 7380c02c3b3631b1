// What the module with cudart_lite has beyond the one with libcudart.
#pragma once

#include "cudart_lite/cudart_lite.h"

struct Additions {
  decltype(&cudartLiteFrameBegin) begin_frame;
  decltype(&cudartLiteFrameFlush) flush_frame;
  decltype(&cudartLiteFrameEnd) end_frame;
  decltype(&cudartLiteSetAutomaticFrames) set_automatic_frames;
  decltype(&cudartLiteFrameGetCounters) get_counters;
  decltype(&cudartLiteSceneCreate) create_scene;
  decltype(&cudartLiteScenePush) push_scene;
  decltype(&cudartLiteScenePop) pop_scene;
  decltype(&cudartLiteSceneDestroy) destroy_scene;
  decltype(&cudartLiteGetErrorDetail) error_detail;
  // How many times the library has allocated, on any thread.
  size_t (*allocations)();
};

extern "C" [[gnu::visibility("default")]] const Additions* get_additions();
