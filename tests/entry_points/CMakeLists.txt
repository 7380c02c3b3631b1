# Rules that hold across the entry points. Each test has a process to itself.
add_executable(entry_points_test fresh_thread_test.cpp old_drivers_test.cpp unknown_values_test.cpp)
target_link_libraries(entry_points_test PRIVATE isolated_main test_support CUDA::cuda_driver)
target_compile_options(entry_points_test PRIVATE -Wno-deprecated-declarations)
set_target_properties(entry_points_test PROPERTIES SKIP_BUILD_RPATH ON)
cudart_lite_replace_runtime(entry_points_test)
cudart_lite_add_test(entry_points_test LABELS asan toolkit COMMAND entry_points_test --gtest_filter=-Simulated*)
cudart_lite_add_test(entry_points_test.simulated SIMULATOR LABELS asan toolkit
  COMMAND entry_points_test --gtest_filter=Simulated*)

find_file(typedefs cudaTypedefs.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
cudart_lite_add_test(driver_versions LABELS toolkit
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver_versions.py ${CMAKE_CXX_COMPILER} ${typedefs})
