# Rules that hold across the entry points. Each test has a process to itself.
add_executable(entry_points_test fresh_thread_test.cpp unknown_values_test.cpp)
target_link_libraries(entry_points_test PRIVATE isolated_main test_support CUDA::cuda_driver)
target_compile_options(entry_points_test PRIVATE -Wno-deprecated-declarations)
set_target_properties(entry_points_test PROPERTIES SKIP_BUILD_RPATH ON)
cudart_lite_replace_runtime(entry_points_test)
cudart_lite_discover_tests(entry_points_test FILTER -Simulated* LABELS asan toolkit)
cudart_lite_discover_tests(entry_points_test FILTER Simulated* SIMULATOR LABELS asan toolkit)

# It has no kernels, since this toolkit's may be too new for the drivers that it tries.
add_executable(old_drivers_test old_drivers_test.cpp)
target_link_libraries(old_drivers_test PRIVATE isolated_main)
target_compile_options(old_drivers_test PRIVATE -O0 -Wno-deprecated-declarations)
cudart_lite_replace_runtime(old_drivers_test)
cudart_lite_discover_tests(old_drivers_test SIMULATOR LABELS asan toolkit)

find_file(typedefs cudaTypedefs.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
cudart_lite_add_test(driver_versions LABELS toolkit
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver_versions.py ${CMAKE_CXX_COMPILER} ${typedefs})
