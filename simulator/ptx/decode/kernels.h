// Works out what a kernel needs from everything that it can call.
#pragma once

#include "simulator/ptx/decode/symbols.h"
#include "simulator/ptx/program.h"
#include "simulator/ptx/syntax/syntax.h"

namespace cudart_lite_impl::ptx {

struct CallGraph {
  std::vector<Uses> uses;            // one for each function
  std::set<uint32_t> address_taken;  // the functions that an indirect call may reach
};

std::vector<Parameter> lay_out_parameters(const syntax::Function& kernel);

// Adds the Kernel and the SharedLayout of a function that is already decoded.
void add_kernel(Program& program, uint32_t function, const syntax::Function& syntax, const CallGraph& graph,
                std::span<const SharedVariable> shared_variables);

}  // namespace cudart_lite_impl::ptx
