find_program(PYTHON python3)
if(NOT TARGET cudart-lite OR NOT PYTHON)
  cudart_lite_skip_test(tool "needs the tool and python3")
  return()
endif()
set(suites Usage Simulate Info)
if(LIBELF_INCLUDE_DIR AND LIBELF_LIBRARY)
  list(APPEND suites Files)
else()
  cudart_lite_skip_test(tool.files "needs libelf")
endif()
cudart_lite_add_test(tool SIMULATOR TIMEOUT 600
  ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} NVCC=${CMAKE_CUDA_COMPILER} HOST_COMPILER=${CMAKE_CUDA_HOST_COMPILER}
    TOOLKIT_MAJOR=${CUDAToolkit_VERSION_MAJOR}
  COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tool_test.py ${suites})
