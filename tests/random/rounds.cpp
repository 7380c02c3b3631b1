// A random program's rounds, in which streams fork from one stream and join it again.
#include <algorithm>

#include "tests/random/program.h"

void RandomProgram::run_rounds() {
  // Mostly without the default streams, whose events are never held.
  const size_t first = script_.one_in(6) ? 0 : 2;
  std::vector<Lane*> chosen;
  for (size_t i = first; i < lanes_.size(); ++i) chosen.push_back(&lanes_[i]);
  for (size_t i = 0; i < chosen.size(); ++i) std::swap(chosen[i], chosen[i + script_.below(chosen.size() - i)]);
  Lane& root = *chosen[0];
  const std::span sides(chosen.data() + 1, 1 + script_.below(3));

  for (const Lane* side : sides) order(side->stream, root.stream);
  const Dice body = script_;
  const bool is_regular = script_.one_in(2);
  for (size_t left = 3 + script_.below(6) + (values_.one_in(8) ? 1 : 0); left != 0; --left) {
    if (is_regular) script_ = body;
    run_round(root, script_.one_in(12) ? sides.first(1) : sides);
  }
  for (const Lane* side : sides) order(root.stream, side->stream);
}

// The root has the sides' memory until they fork.
void RandomProgram::run_round(Lane& root, std::span<Lane* const> sides) {
  for (const Lane* side : sides) launch_stir(root, side->device_buffer, root.stream);
  CALL(cudaEventRecord(round_events_[0], root.stream));
  for (const Lane* side : sides) CALL(cudaStreamWaitEvent(side->stream, round_events_[0]));
  for (Lane* side : sides) run_branch(*side);
  run_branch(root);
  for (size_t i = 0; i < sides.size(); ++i) {
    cudaEvent_t event = round_events_[1 + i];
    CALL(cudaEventRecord(event, sides[i]->stream));
    CALL(cudaStreamWaitEvent(root.stream, event));
    if (values_.one_in(40)) observe_join(*sides[i], event);
  }
}

void RandomProgram::run_branch(Lane& lane) {
  for (size_t left = script_.below(4); left != 0; --left) {
    if (script_.one_in(6)) {
      any_call(lane);
    } else {
      launch_stir(lane, script_.one_in(2) ? lane.device_buffer : lane.pinned_buffer, lane.stream);
    }
  }
}

void RandomProgram::observe_join(const Lane& side, cudaEvent_t event) {
  if (values_.one_in(2)) {
    CALL(cudaEventSynchronize(event));
  } else {
    CALL(poll([&] { return cudaEventQuery(event); }));
  }
  observe("pinned memory after a join", side.pinned_buffer, 2 * kHotBytes);
}
