// What the runtime passes on from the driver: its entry points, export tables and profiler switch.
// needs-toolkit: 13.0

#include "tests/conformance/binds_context.h"
#include "tests/conformance/cases.h"

// Their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

static void* from_driver(const char* name, int version, cuuint64_t flags) {
  void* function = nullptr;
  cuGetProcAddress(name, &function, version, flags, nullptr);
  return function;
}

CASE(entry_points) {
  void* function = nullptr;
  auto status = cudaDriverEntryPointSymbolNotFound;
  SHOW_BINDING(cudaGetDriverEntryPoint("cuDeviceGetCount", &function, cudaEnableDefault, &status));
  VALUE(status);
  int count = 0;
  VALUE(reinterpret_cast<decltype(&cuDeviceGetCount)>(function)(&count));
  VALUE(count > 0);
  SHOW_BINDING(cudaGetDriverEntryPointByVersion("cuCtxSynchronize", &function, 12000, cudaEnableDefault, &status));
  VALUE(function == from_driver("cuCtxSynchronize", 12000, 0));
  SHOW(cudaGetDriverEntryPoint("cuCtxSynchronize", &function, cudaEnableDefault));
  VALUE(function == from_driver("cuCtxSynchronize", CUDART_VERSION, 0));
  for (unsigned long long flags : {cudaEnableDefault, cudaEnableLegacyStream, cudaEnablePerThreadDefaultStream}) {
    SHOW(cudaGetDriverEntryPoint("cuStreamQuery", &function, flags));
    VALUE(function == from_driver("cuStreamQuery", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
    SHOW(cudaGetDriverEntryPointByVersion("cuStreamQuery", &function, 12000, flags));
    VALUE(function == from_driver("cuStreamQuery", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
  }
  SHOW(cudaGetDriverEntryPoint("cuNoSuchFunction", &function, 0, &status));
  VALUE(function == nullptr);
  VALUE(status);
  SHOW(cudaGetDriverEntryPoint("cuNoSuchFunction", &function, 0));
  SHOW(cudaGetDriverEntryPointByVersion("cuLibraryLoadData", &function, 11000, 0, &status));
  VALUE(status);
  SHOW(cudaGetDriverEntryPointByVersion("cuInit", &function, 99000, 0, &status));
  SHOW(cudaGetDriverEntryPoint("cuInit", &function, 3));
  SHOW(cudaGetDriverEntryPoint("cuInit", &function, 8));
}

CASE(export_tables) {
  const cudaUUID_t unknown = {};
  const void* table = nullptr;
  SHOW_BINDING(cudaGetExportTable(&table, &unknown));
  SHOW(cudaGetExportTable(&table, &unknown));
  SHOW(cudaGetExportTable(nullptr, &unknown));
  SHOW(cudaGetExportTable(&table, nullptr));
}

CASE(profiler) {
  SHOW_BINDING(cudaProfilerStop());
  SHOW_BINDING(cudaProfilerStart());
  SHOW(cudaProfilerStart());
  SHOW(cudaProfilerStop());
}
