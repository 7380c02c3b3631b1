#include "simulator/core/module.h"

#include <algorithm>
#include <numeric>

#include "simulator/core/memory.h"
#include "simulator/core/texture.h"

namespace cudart_lite_impl::sim {
namespace {

CUresult to_result(ptx::LoadFailure failure) {
  switch (failure) {
    case ptx::LoadFailure::kNoPtx:
      return CUDA_ERROR_NO_BINARY_FOR_GPU;
    case ptx::LoadFailure::kInvalidImage:
      return CUDA_ERROR_INVALID_IMAGE;
    case ptx::LoadFailure::kInvalidPtx:
      return CUDA_ERROR_INVALID_PTX;
    case ptx::LoadFailure::kPtxTooNew:
      return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  }
  return CUDA_ERROR_UNKNOWN;
}

template <class Named>
size_t index_by_name(std::span<const Named> all, const char* name) {
  require(name != nullptr && *name != '\0');
  const auto found = std::ranges::find(all, name, &Named::name);
  require(found != all.end(), CUDA_ERROR_NOT_FOUND);
  return static_cast<size_t>(found - all.begin());
}

CUdeviceptr allocate_variable(const ptx::Variable& variable, CUdevice device, Context* owner) {
  const MemoryKind kind = variable.space == ptx::VariableSpace::kManaged ? MemoryKind::kManaged : MemoryKind::kDevice;
  return allocate(std::max<size_t>(variable.size, 1), kind, MemoryOrigin::kVariable, device, owner).address;
}

void free_variable(CUdeviceptr address) {
  if (Allocation* allocation = find_allocation(address)) free_allocation(*allocation);
}

bool is_shared_variable(const Module& module, size_t index) {
  return module.library != nullptr && module.code().variables()[index].space == ptx::VariableSpace::kManaged;
}

// Gives each variable its memory, and returns the indices of those that are new.
std::vector<size_t> place_variables(Module& module) {
  const auto variables = module.code().variables();
  auto& addresses = module.instance->variable_addresses;
  addresses.reserve(variables.size());
  std::vector<size_t> fresh;
  for (size_t i = 0; i < variables.size(); ++i) {
    const bool shared = is_shared_variable(module, i);
    CUdeviceptr own = 0;
    CUdeviceptr& address = shared ? module.library->managed[i] : own;
    if (address == 0) {
      fresh.push_back(i);
      address =
          allocate_variable(variables[i], module.context->device.ordinal, shared ? nullptr : module.context.get());
    }
    addresses.push_back(address);
  }
  return fresh;
}

}  // namespace

Function& Module::function(size_t index) {
  if (!functions[index]) {
    auto& made = create<Function>(context.get());
    made.module = this;
    made.instance = instance;
    made.index = index;
    functions[index] = share(made);
  }
  return pin(functions[index]);
}

void Module::release() {
  for (const auto& each : functions) {
    if (!each) continue;
    each->module = nullptr;
    destroy(*each);
  }
  for (const auto& part : parts) destroy(*part);
  parts.clear();
  if (!instance) return;
  for (size_t i = 0; i < instance->variable_addresses.size(); ++i) {
    if (!is_shared_variable(*this, i)) free_variable(instance->variable_addresses[i]);
  }
}

const ptx::Kernel& Kernel::code() const { return library->code().kernels()[index]; }

Function& Kernel::function_in(Context& in) { return library->module_in(in).function(index); }

const ptx::Module& Library::code() const {
  if (failure) refuse_image(*failure);
  return *loaded;
}

Module& Library::module_in(Context& in) {
  std::erase_if(modules, [](const auto& module) { return module->destroyed; });
  for (const auto& module : modules) {
    if (module->context.get() == &in) return pin(module);
  }
  code();
  modules.reserve(modules.size() + 1);
  return *modules.emplace_back(share(create_module(in, loaded, this)));
}

Kernel& Library::kernel(size_t index) {
  kernels.resize(code().kernels().size());
  if (!kernels[index]) {
    auto& made = create<Kernel>(nullptr);
    made.library = this;
    made.index = index;
    kernels[index] = share(made);
  }
  return *kernels[index];
}

CUdeviceptr Library::managed_variable(size_t index) {
  if (managed[index] != 0) return managed[index];
  if (!this_thread().contexts.empty()) return module_in(current_context()).instance->variable_addresses[index];
  // With no context the other variables have no addresses, which an initial value could otherwise hold.
  ptx::Instance partial;
  partial.module = loaded;
  partial.variable_addresses.resize(loaded->variables().size());
  partial.variable_addresses[index] = managed[index] = allocate_variable(loaded->variables()[index], 0, nullptr);
  partial.initialize_variable(index);
  return managed[index];
}

void Library::release() {
  for (const auto& module : modules) destroy(*module);
  for (const auto& each : kernels) {
    if (each) destroy(*each);
  }
  for (const auto& [index, address] : managed) free_variable(address);
}

ptx::Target load_target() {
  // Whatever its version, it takes its own toolkit's PTX, which stands in for the cubin that an older driver would run.
  // CUDA 12.x has PTX 8.x, and 13.x has 9.x.
  constexpr unsigned kPtxVersion = (CUDA_VERSION / 1000 - 4) * 10 + CUDA_VERSION % 1000 / 10;
  return {static_cast<unsigned>(settings().architecture), kPtxVersion};
}

void refuse_image(const ptx::LoadError& error) { refuse(to_result(error.failure()), error.what()); }

Module& create_module(Context& context, std::shared_ptr<const ptx::Module> code, Library* library) {
  auto& module = create<Module>(&context);
  try {
    module.library = library;
    module.functions.resize(code->kernels().size());
    module.instance = std::make_shared<ptx::Instance>();
    module.instance->module = std::move(code);
    auto& handles = module.instance->reference_handles;
    handles.resize(module.code().references().size());
    std::iota(handles.begin(), handles.end(), kFirstReferenceHandle);
    for (const size_t index : place_variables(module)) module.instance->initialize_variable(index);
  } catch (...) {
    destroy(module);
    throw;
  }
  return module;
}

size_t find_kernel(const ptx::Module& code, const char* name) { return index_by_name(code.kernels(), name); }
size_t find_variable(const ptx::Module& code, const char* name) { return index_by_name(code.variables(), name); }

Function& get_function(CUfunction handle, Context& context) {
  if (auto* function = find<Function>(handle)) return *function;
  return get<Kernel>(handle).function_in(context);
}

}  // namespace cudart_lite_impl::sim
