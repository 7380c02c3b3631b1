// Runs instruction forms through the driver API: on a GPU to record them, on the simulator to check them.
#pragma once

#include "tests/ptx/forms.h"
#include "tests/ptx/inputs.h"

namespace ptx_test {

inline constexpr unsigned kBlockThreads = 128;

using Outputs = std::vector<std::array<uint64_t, 2>>;  // d and q, for each row of inputs

std::vector<Operands> inputs_of(const Form& form);
// A module with a kernel for each form.
std::string generate_ptx(const Family& family);
// Each form's outputs. Throws std::runtime_error if a driver call fails.
std::vector<Outputs> run(const Family& family);

// What is recorded of a form: a digest of all its outputs if it is exact, and otherwise each d, in hexadecimal.
std::string summarize(const Form& form, const Outputs& outputs);

}  // namespace ptx_test
