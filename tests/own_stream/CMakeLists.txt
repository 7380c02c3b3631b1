# Scenes with a stream 0 of their own. Each test has a process to itself.
add_executable(own_stream_test calls_test.cpp order_test.cpp lifetimes_test.cpp)
add_executable(own_stream_twins_test calls_test.cpp)
target_compile_definitions(own_stream_twins_test PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
foreach(program own_stream_test own_stream_twins_test)
  target_link_libraries(${program} PRIVATE isolated_main test_support CUDA::cuda_driver)
  target_compile_options(${program} PRIVATE -Wno-deprecated-declarations)
  set_target_properties(${program} PROPERTIES SKIP_BUILD_RPATH ON)
  cudart_lite_replace_runtime(${program})
  # Held streams that shared a hardware queue could wait for each other. More queues make a context slow to create.
  cudart_lite_discover_tests(${program} FILTER -Lifetimes.*:Simulated* ENVIRONMENT CUDA_DEVICE_MAX_CONNECTIONS=32
    LABELS asan tsan toolkit)
endforeach()
cudart_lite_discover_tests(own_stream_test FILTER Lifetimes.* LABELS asan tsan toolkit)
cudart_lite_discover_tests(own_stream_test FILTER Simulated* SIMULATOR LABELS asan)

cudart_lite_add_test(streams_are_mapped COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/streams_are_mapped.py ${PROJECT_SOURCE_DIR})
