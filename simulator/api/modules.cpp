// Loading and unloading modules and libraries, and finding what is in them.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "simulator/core/entry.h"
#include "simulator/core/memory.h"
#include "simulator/core/module.h"
#include "simulator/core/scheduler.h"

namespace cudart_lite_impl::sim {
namespace {

// The JIT options of one load. Only the logs mean anything here.
class JitOptions {
 public:
  JitOptions() = default;
  JitOptions(unsigned count, const CUjit_option* names, void** values) : count_(count), names_(names), values_(values) {
    require(count == 0 || (names != nullptr && values != nullptr));
    for (unsigned i = 0; i < count; ++i) require(names[i] >= 0 && names[i] < CU_JIT_NUM_OPTIONS);
    if (void** mode = value_of(CU_JIT_CACHE_MODE)) {
      require(static_cast<unsigned>(reinterpret_cast<uintptr_t>(*mode)) <= CU_JIT_CACHE_OPTION_CA);
    }
  }

  void write_logs(const char* errors) const {
    write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, errors);
  }

 private:
  void** value_of(CUjit_option name) const {
    const CUjit_option* found = std::find(names_, names_ + count_, name);
    return found == names_ + count_ ? nullptr : values_ + (found - names_);
  }

  // The size option holds the buffer's capacity going in, and the log's length coming out.
  void write_log(CUjit_option buffer_name, CUjit_option size_name, const char* text) const {
    void** buffer = value_of(buffer_name);
    void** size = value_of(size_name);
    if (buffer == nullptr || size == nullptr || *buffer == nullptr) return;
    const auto capacity = static_cast<unsigned>(to_address(*size));
    if (capacity == 0) return;
    snprintf(static_cast<char*>(*buffer), capacity, "%s", text);
    *size = to_pointer(std::min<size_t>(strlen(text), capacity - 1));
  }

  unsigned count_ = 0;
  const CUjit_option* names_ = nullptr;
  void** values_ = nullptr;
};

std::string read_file(const char* path) {
  require(path != nullptr);
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), CUDA_ERROR_FILE_NOT_FOUND);
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

// `image` is a pointer or a span, as ptx::Module::load takes.
template <class Image>
void load_module(CUmodule* handle, Image image, const JitOptions& options) {
  Context& context = current_context();
  require(handle != nullptr);
  try {
    *handle = create_module(context, ptx::Module::load(image, load_target()), nullptr).template as<CUmodule>();
    options.write_logs("");
  } catch (const ptx::LoadError& error) {
    options.write_logs(error.what());
    refuse_image(error);
  }
}

void module_load_data_ex(CUmodule* handle, const void* image, unsigned count, CUjit_option* names, void** values) {
  require(image != nullptr);
  load_module(handle, image, JitOptions(count, names, values));
}

void module_load_data(CUmodule* handle, const void* image) { module_load_data_ex(handle, image, 0, nullptr, nullptr); }

void module_load(CUmodule* handle, const char* path) {
  const std::string contents = read_file(path);
  load_module(handle, std::as_bytes(std::span(contents)), {});
}

Module& get_module(CUmodule handle) {
  auto& module = get<Module>(handle);
  usable(*module.context);
  return module;
}

void module_unload(CUmodule handle) {
  Module& module = get_module(handle);
  require(module.library == nullptr, CUDA_ERROR_NOT_PERMITTED);
  finish_work(*module.context);
  destroy(module);
}

void module_get_loading_mode(CUmoduleLoadingMode* mode) { required(mode) = CU_MODULE_LAZY_LOADING; }

void module_get_function(CUfunction* function, CUmodule handle, const char* name) {
  require(function != nullptr);
  Module& module = get_module(handle);
  Function& found = module.function(find_kernel(module.code(), name));
  found.loaded = true;
  *function = found.as<CUfunction>();
}

void module_get_function_count(unsigned* count, CUmodule handle) {
  required(count) = static_cast<unsigned>(get_module(handle).functions.size());
}

void module_enumerate_functions(CUfunction* functions, unsigned capacity, CUmodule handle) {
  Module& module = get_module(handle);
  require(functions != nullptr);
  for (size_t i = 0; i < std::min<size_t>(capacity, module.functions.size()); ++i) {
    functions[i] = module.function(i).as<CUfunction>();
  }
}

void get_variable(CUdeviceptr* address, size_t* size, const Module& module, const char* name) {
  require(address != nullptr || size != nullptr);
  const size_t index = find_variable(module.code(), name);
  set_optional(address, module.instance->variable_addresses[index]);
  set_optional(size, module.code().variables()[index].size);
}

void module_get_global(CUdeviceptr* address, size_t* size, CUmodule handle, const char* name) {
  get_variable(address, size, get_module(handle), name);
}

// A bad image loads too, as with a lazily loading driver: the calls that need its code fail.
template <class Image>
void load_library(CUlibrary* handle, Image image, const JitOptions& options) {
  require(handle != nullptr);
  std::shared_ptr<const ptx::Module> code;
  std::optional<ptx::LoadError> failure;
  try {
    code = ptx::Module::load(image, load_target());
  } catch (const ptx::LoadError& error) {
    failure = error;
  }
  options.write_logs(failure ? failure->what() : "");
  auto& library = create<Library>(nullptr);
  library.loaded = std::move(code);
  library.failure = failure;
  *handle = library.as<CUlibrary>();
}

void check_library_options(const CUlibraryOption* names, unsigned count) {
  require(count == 0 || names != nullptr);
  for (unsigned i = 0; i < count; ++i) require(names[i] >= 0 && names[i] < CU_LIBRARY_NUM_OPTIONS);
}

void library_load_data(CUlibrary* handle, const void* image, CUjit_option* jit_names, void** jit_values,
                       unsigned jit_count, CUlibraryOption* names, void** /*values*/, unsigned count) {
  require(image != nullptr);
  check_library_options(names, count);
  load_library(handle, image, JitOptions(jit_count, jit_names, jit_values));
}

void library_load_from_file(CUlibrary* handle, const char* path, CUjit_option* jit_names, void** jit_values,
                            unsigned jit_count, CUlibraryOption* names, void** /*values*/, unsigned count) {
  check_library_options(names, count);
  const std::string contents = read_file(path);
  load_library(handle, std::as_bytes(std::span(contents)), JitOptions(jit_count, jit_names, jit_values));
}

void library_unload(CUlibrary handle) {
  auto& library = get<Library>(handle);
  for (const auto& module : std::vector(library.modules)) finish_work(*module->context);
  destroy(library);
}

void library_get_module(CUmodule* module, CUlibrary handle) {
  require(module != nullptr);
  auto& library = get<Library>(handle);
  *module = library.module_in(current_context()).as<CUmodule>();
}

void library_get_kernel(CUkernel* kernel, CUlibrary handle, const char* name) {
  require(kernel != nullptr);
  auto& library = get<Library>(handle);
  *kernel = library.kernel(find_kernel(library.code(), name)).as<CUkernel>();
}

void library_get_kernel_count(unsigned* count, CUlibrary handle) {
  required(count) = static_cast<unsigned>(get<Library>(handle).code().kernels().size());
}

void library_enumerate_kernels(CUkernel* kernels, unsigned capacity, CUlibrary handle) {
  auto& library = get<Library>(handle);
  require(kernels != nullptr);
  for (size_t i = 0; i < std::min<size_t>(capacity, library.code().kernels().size()); ++i) {
    kernels[i] = library.kernel(i).as<CUkernel>();
  }
}

void library_get_global(CUdeviceptr* address, size_t* size, CUlibrary handle, const char* name) {
  auto& library = get<Library>(handle);
  get_variable(address, size, library.module_in(current_context()), name);
}

void library_get_managed(CUdeviceptr* address, size_t* size, CUlibrary handle, const char* name) {
  auto& library = get<Library>(handle);
  require(address != nullptr || size != nullptr);
  const size_t index = find_variable(library.code(), name);
  const ptx::Variable& variable = library.code().variables()[index];
  require(variable.space == ptx::VariableSpace::kManaged, CUDA_ERROR_NOT_FOUND);
  set_optional(address, library.managed_variable(index));
  set_optional(size, variable.size);
}

// The simulated devices have no unified function pointers, so no function is one.
void library_get_unified_function(void** function, CUlibrary handle, const char* name) {
  require(function != nullptr && name != nullptr);
  get<Library>(handle).code();
  fail(CUDA_ERROR_INVALID_VALUE);
}

}  // namespace

EXPORT(cuModuleLoad, 2000, "", module_load);
EXPORT(cuModuleLoadData, 2000, "", module_load_data);
EXPORT(cuModuleLoadDataEx, 2010, "", module_load_data_ex);
EXPORT(cuModuleLoadFatBinary, 2000, "", module_load_data);
EXPORT(cuModuleUnload, 2000, "", module_unload);
EXPORT(cuModuleGetLoadingMode, 11070, "", module_get_loading_mode);
EXPORT(cuModuleGetFunction, 2000, "", module_get_function);
EXPORT(cuModuleGetFunctionCount, 12040, "", module_get_function_count);
EXPORT(cuModuleEnumerateFunctions, 12040, "", module_enumerate_functions);
EXPORT(cuModuleGetGlobal, 3020, "_v2", module_get_global);
EXPORT(cuLibraryLoadData, 12000, "", library_load_data);
EXPORT(cuLibraryLoadFromFile, 12000, "", library_load_from_file);
EXPORT(cuLibraryUnload, 12000, "", library_unload);
EXPORT(cuLibraryGetModule, 12000, "", library_get_module);
EXPORT(cuLibraryGetKernel, 12000, "", library_get_kernel);
EXPORT(cuLibraryGetKernelCount, 12040, "", library_get_kernel_count);
EXPORT(cuLibraryEnumerateKernels, 12040, "", library_enumerate_kernels);
EXPORT(cuLibraryGetGlobal, 12000, "", library_get_global);
EXPORT(cuLibraryGetManaged, 12000, "", library_get_managed);
EXPORT(cuLibraryGetUnifiedFunction, 12000, "", library_get_unified_function);

}  // namespace cudart_lite_impl::sim
