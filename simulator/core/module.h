// Loaded code. A library and its kernels span all contexts; a module and its functions are in one.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simulator/core/context.h"
#include "simulator/ptx/module.h"

namespace cudart_lite_impl::sim {

struct Library;
struct Module;

// What cuFuncSetAttribute has set.
using FunctionAttributes = std::map<CUfunction_attribute, int>;

struct Function : Object {
  const char* kind() const override { return "functions"; }
  const ptx::Kernel& code() const { return instance->module->kernels()[index]; }

  Module* module = nullptr;  // null once destroyed
  std::shared_ptr<const ptx::Instance> instance;
  size_t index = 0;
  FunctionAttributes attributes;
  CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
  bool loaded = false;
};

struct Module : Object {
  const char* kind() const override { return "modules"; }
  void release() override;

  Function& function(size_t index);
  const ptx::Module& code() const { return *instance->module; }

  std::shared_ptr<ptx::Instance> instance;
  Library* library = nullptr;                        // that it belongs to, if any
  std::vector<std::shared_ptr<Function>> functions;  // by kernel, made on first use
  std::vector<std::shared_ptr<Object>> parts;        // other objects that end with it
};

struct Kernel : Object {
  const char* kind() const override { return "kernels"; }
  const ptx::Kernel& code() const;
  Function& function_in(Context& in);

  Library* library = nullptr;
  size_t index = 0;
  std::map<CUdevice, FunctionAttributes> attributes;
  std::map<CUdevice, CUfunc_cache> cache_configs;
};

struct Library : Object {
  const char* kind() const override { return "libraries"; }
  void release() override;

  // Fails if the image cannot run here, which a lazily loading driver finds out only now.
  const ptx::Module& code() const;
  Module& module_in(Context& in);
  Kernel& kernel(size_t index);
  // Needs no context.
  CUdeviceptr managed_variable(size_t index);

  std::shared_ptr<const ptx::Module> loaded;
  std::optional<ptx::LoadError> failure;  // if `loaded` is null
  std::vector<std::shared_ptr<Module>> modules;
  std::vector<std::shared_ptr<Kernel>> kernels;  // made on first use
  std::map<size_t, CUdeviceptr> managed;         // its modules share these variables
};

// The GPU and PTX version that images are loaded for.
ptx::Target load_target();
[[noreturn]] void refuse_image(const ptx::LoadError& error);
Module& create_module(Context& context, std::shared_ptr<const ptx::Module> code, Library* library);

// The index of the kernel or variable with this name. They fail with CUDA_ERROR_NOT_FOUND.
size_t find_kernel(const ptx::Module& code, const char* name);
size_t find_variable(const ptx::Module& code, const char* name);

// The function that a handle names. A CUkernel's is its function in `context`.
Function& get_function(CUfunction handle, Context& context);

}  // namespace cudart_lite_impl::sim
