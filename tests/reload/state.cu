// Every sort of state that a reload meets. Linked into the tests, and built again with EDIT as the new code.
#include <new>

#include "state.h"

#ifndef EDIT
#define EDIT 1
#endif

using Force = int (*)();

#if EDIT == 2
// These move the other functions, and change the file's id.
__device__ int first() { return -1; }
__device__ int second() { return -2; }
__device__ Force added_forces[2] = {first, second};
#endif

namespace {
__constant__ int gravity;
}
namespace cloth {
static __device__ int wind;
}
static __device__ int heat = EDIT;
static __managed__ int score;
__constant__ int tuning[2] = {100 * EDIT, 0};
__device__ int limits[2] = {EDIT, EDIT};

__device__ int soft() { return 10 * EDIT; }
static __device__ int hard() { return 11 * EDIT; }
__device__ int wet() { return 12 * EDIT; }
__device__ int dry() { return 13 * EDIT; }
__device__ Force materials[4] = {soft, hard, wet, dry};
__device__ Force chosen;

struct Body {
  int count;
  Force force;
  int* heat;
  const char* name;
};
__device__ Body body = {0, hard, &heat, EDIT == 1 ? "old" : "new"};

__device__ int pool[4] = {EDIT, 2 * EDIT, 3 * EDIT, 4 * EDIT};
__device__ int* cursor;

struct Shape {
  __device__ virtual int area() const { return 7 * EDIT; }
};
__device__ unsigned long long shape_storage;
__device__ Shape* shape;

namespace {
__device__ int count_privately() {
  static int calls;
  return calls += 100;
}
}  // namespace

__global__ void look(Seen* seen, int zero) {
  static constexpr int table[2] = {5 * EDIT, 0};
  static int calls;
  seen->calls = ++calls;
  {
    static int calls;
    seen->inner_calls = calls += 10;
  }
#if EDIT == 2
  if (zero != 0) seen->calls = added_forces[zero]();
#endif
  seen->private_calls = count_privately();
  seen->gravity = gravity;
  seen->wind = cloth::wind;
  seen->heat = heat;
  seen->score = ++score;
  seen->table = table[zero];
  seen->tuning = tuning[zero];
  for (int i = 0; i < 2; ++i) seen->limits[i] = limits[i];
  for (int i = 0; i < 4; ++i) seen->materials[i] = materials[i] != nullptr ? materials[i]() : 0;
  seen->body_count = body.count;
  seen->body_force = body.force();
  seen->body_heat = *body.heat;
  seen->body_name = body.name[0];
  seen->chosen = chosen != nullptr ? chosen() : 0;
  seen->cursor = cursor != nullptr ? *cursor : 0;
  seen->shape = shape != nullptr ? shape->area() : 0;
}

static __global__ void apply(Change change) {
  const Force before = materials[0];
  if (change == Change::kBody) body.count = 42;
  if (change == Change::kOneMaterial || change == Change::kTwoMaterials) materials[0] = materials[3];
  if (change == Change::kTwoMaterials) materials[3] = before;
  if (change == Change::kClearMaterial) materials[2] = nullptr;
  if (change == Change::kChosen) chosen = materials[2];
  if (change == Change::kCursor) cursor = &pool[2];
  if (change == Change::kShape) shape = new (&shape_storage) Shape;
}

void launch_look(Seen* seen, int zero) { look<<<1, 1>>>(seen, zero); }
void launch_change(Change change) { apply<<<1, 1>>>(change); }
const void* look_kernel() { return reinterpret_cast<const void*>(look); }
const void* gravity_variable() { return &gravity; }
const void* wind_variable() { return &cloth::wind; }
const void* heat_variable() { return &heat; }
const void* limits_variable() { return limits; }

#ifdef __CUDACC_RDC__
const char* form_of_code() { return "relocatable"; }
#else
const char* form_of_code() { return "whole"; }
#endif
