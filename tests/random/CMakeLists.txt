set(architecture -arch=${CUDART_LITE_IMAGE_ARCHITECTURE})
cudart_lite_add_image(revision2.fatbin kernels.cu -fatbin ${architecture} -DREVISION=2)
cudart_lite_add_image(revision3.fatbin kernels.cu -fatbin ${architecture} -DREVISION=3)

add_executable(random_frames_test random_frames_test.cpp program.cpp rounds.cpp launches.cpp transfers.cpp interruptions.cpp
  kernels.cu revision2.fatbin revision3.fatbin)
target_link_libraries(random_frames_test PRIVATE cudart_lite_options GTest::gtest_main cudart_lite::driver ${CMAKE_DL_LIBS})
target_compile_options(random_frames_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
set_target_properties(random_frames_test PROPERTIES SKIP_BUILD_RPATH ON)
cudart_lite_replace_runtime(random_frames_test)

# Sanitizers make each program many times slower.
if(CUDART_LITE_SANITIZE)
  set(fewer ENVIRONMENT RANDOM_PROGRAMS=4)
endif()
cudart_lite_discover_tests(random_frames_test FILTER -Simulated*:*Threads* LABELS asan toolkit ${fewer})
cudart_lite_discover_tests(random_frames_test FILTER *Threads* LABELS asan tsan ${fewer})
cudart_lite_discover_tests(random_frames_test FILTER Simulated* SIMULATOR LABELS asan ${fewer})
