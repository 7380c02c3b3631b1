// state.cu, which the tests reload.
#pragma once

// What the kernel sees.
struct Seen {
  int gravity, wind, heat, score;
  int calls, inner_calls, private_calls;
  int table, tuning, limits[2];
  int materials[4];
  int body_count, body_force, body_heat, body_name;
  int chosen, cursor, shape;
};

enum class Change { kNothing, kBody, kOneMaterial, kTwoMaterials, kClearMaterial, kChosen, kCursor, kShape };

// Both launch through <<<>>>. `zero` keeps the compiler from folding the tables.
void launch_look(Seen* seen, int zero);
void launch_change(Change change);

const void* look_kernel();
const void* gravity_variable();
const void* wind_variable();
const void* heat_variable();
const void* limits_variable();
// "whole" or "relocatable".
const char* form_of_code();
