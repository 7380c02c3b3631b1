// The sizes, order and host time are those of PhysX 5.6.1 stepping 1,000 boxes, traced on an H200. The short pauses
// between calls are gathered at the start of each run of calls.
#include "bench/steps/engine_script.h"

#include <initializer_list>

namespace {

class Script {
 public:
  using Sizes = std::initializer_list<int>;

  Script& on(int stream) {
    stream_ = stream;
    return *this;
  }
  Script& think(int microseconds) { return add(EngineCall::kThink, {microseconds}); }
  Script& upload(Sizes bytes) { return add(EngineCall::kUpload, bytes); }
  Script& download(Sizes bytes) { return add(EngineCall::kDownload, bytes); }
  Script& copy(Sizes bytes) { return add(EngineCall::kCopy, bytes); }
  Script& fill(Sizes bytes) { return add(EngineCall::kFill, bytes); }
  Script& post() { return add(EngineCall::kPost); }
  Script& poll() { return add(EngineCall::kPoll); }
  Script& query() { return add(EngineCall::kQuery); }
  Script& synchronize() { return add(EngineCall::kSynchronize); }

  // Kernels `first`, `first + 1`... with these grids.
  Script& launch(int first, Sizes blocks) {
    for (int size : blocks) calls.push_back({EngineCall::kLaunch, stream_, size, first++});
    return *this;
  }

  Script& wait_for(int other) {
    calls.push_back({EngineCall::kRecord, other, 0, 0});
    return add(EngineCall::kWait);
  }

  std::vector<EngineCall> calls;

 private:
  Script& add(EngineCall::Kind kind, Sizes sizes = {0}) {
    for (int size : sizes) calls.push_back({kind, stream_, size, 0});
    return *this;
  }

  int stream_ = 0;
};

enum { kContacts, kPairs, kSolver, kBodies, kJoints, kResults };

void find_pairs(Script& script) {
  script.on(kContacts).fill({16});
  script.on(kPairs).think(13).upload({136, 128, 936, 288, 288}).think(6).launch(1, {32, 32, 64});
  for (int pass = 0; pass < 8; ++pass) script.launch(4, {96, 96});
  script.think(2).launch(6, {64, 96, 96, 32, 32, 768, 8, 128, 128, 64}).think(4).download({936}).post().query().poll();
  script.think(5).fill({128, 128});
}

void find_contacts(Script& script) {
  script.on(kContacts).think(10).upload({88, 80}).launch(17, {32, 32, 32, 32, 32});
  script.think(61).launch(22, {108, 32, 32, 2, 153}).think(2).launch(23, {32, 32, 10}).query();
  script.think(7).upload({48, 144, 24, 24, 12, 24}).launch(27, {128}).upload({336, 1008, 168, 168, 84, 168});
  script.think(2).launch(22, {1, 32, 32}).think(42).launch(25, {1, 2}).launch(23, {32, 32, 1}).think(3).query();
  script.download({20736, 144, 117072, 1008, 16}).synchronize();
  script.think(2).download({8, 16, 8, 16, 12, 24, 12, 24, 180, 360, 180, 360, 84, 168, 4, 8}).synchronize();
}

void gather_contacts(Script& script) {
  script.on(kSolver).think(3).copy({48, 144, 768, 24, 24, 12, 24, 336, 1008, 168, 168, 84, 168});
  script.on(kContacts).think(7).wait_for(kSolver);
  script.on(kSolver).copy({6960, 20880, 3480, 1740, 3480, 39360, 118080, 19680, 9840, 19680});
  script.on(kContacts).download({103168, 121920}).on(kSolver).query().on(kContacts).query();
}

void prepare_constraints(Script& script) {
  script.on(kSolver).think(49).wait_for(kBodies).fill({4004}).upload({8008}).on(kJoints).wait_for(kSolver);
  script.on(kSolver).think(39).wait_for(kBodies);
  script.upload({20480, 61440, 32768, 36, 36, 36, 36, 10240, 4000, 4000, 4000, 88}).launch(28, {1});
  script.upload({96, 64}).fill({4004}).think(22).launch(29, {8, 1});
  script.upload({4000, 4000, 4000, 32, 32, 204, 19312}).fill({8000}).wait_for(kJoints);
  script.upload({360}).think(5).launch(31, {32, 32, 21, 21, 64, 42}).wait_for(kJoints).launch(37, {126}).fill({12, 12});
}

void solve_partitions(Script& script, int last_blocks) {
  script.launch(38, {26});
  for (int blocks : {7, 6, 5, 4, 3, 2, 1, 1}) script.launch(39, {blocks});
  script.launch(40, {125, 16, 16, last_blocks});
}

void solve_constraints(Script& script) {
  script.think(17);
  for (int iteration = 0; iteration < 4; ++iteration) solve_partitions(script, 126);
  script.launch(44, {11, 4});
  solve_partitions(script, 13);
  script.launch(46, {11}).on(kResults).wait_for(kSolver).think(1).download({320, 25792, 99060});
  script.on(kSolver).launch(47, {8});
}

void update_bodies(Script& script) {
  script.on(kBodies).think(4).fill({4004, 4004, 4096, 4000, 4000}).upload({152});
  script.think(16).wait_for(kSolver).launch(48, {256, 64, 32, 32, 64});
  script.on(kSolver).download({32032, 32032, 8008}).wait_for(kResults).think(2).post();
  script.on(kBodies).think(134).download({152, 4000, 4000, 4004, 4004, 24576, 32032, 128}).post().query();
  script.think(1).poll().think(44).poll();
}

}  // namespace

std::vector<EngineCall> engine_script() {
  Script script;
  for (auto phase : {find_pairs, find_contacts, gather_contacts, prepare_constraints, solve_constraints, update_bodies})
    phase(script);
  return script.calls;
}
