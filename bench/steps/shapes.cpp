#include "bench/steps/shapes.h"

Simulation* make_simulation(const Recipe& recipe) {
  cudaGetLastError();  // what a failed row left behind
  switch (recipe.shape) {
    case Shape::kChanged:
    case Shape::kUnchanged:
    case Shape::kWithConstants:
    case Shape::kNeverRepeating:
      return make_tiny_chain(recipe.shape, recipe.size);
    case Shape::kBranches:
      return make_branches();
    case Shape::kUploads:
      return make_uploads();
    case Shape::kReadBacks:
      return make_read_backs();
    case Shape::kLoops:
      return make_loops();
    case Shape::kRandom:
      return make_random();
    case Shape::kEqualLaunches:
      return make_equal_launches(recipe.size);
    case Shape::kThrust:
      return make_thrust();
    case Shape::kLarge:
      return make_large(recipe.size);
    case Shape::kEngine:
      return make_engine(recipe.size, recipe.flush);
    case Shape::kStreamZero:
      return make_stream_zero(recipe.size);
    case Shape::kOneKernel:
    case Shape::kThinking:
    case Shape::kPolling:
    case Shape::kUnforeseenPolling:
    case Shape::kUnrecorded:
    case Shape::kManyStreams:
      return make_hopeless(recipe);
  }
  return nullptr;
}
