file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(library_test ${sources})
target_link_libraries(library_test PRIVATE test_support GTest::gtest_main CUDA::cuda_driver)
set_target_properties(library_test PROPERTIES SKIP_BUILD_RPATH ON)
cudart_lite_replace_runtime(library_test)
cudart_lite_add_test(library_test LABELS asan tsan toolkit)

# The public headers, in the oldest languages that they promise and with nothing but the toolkit on the include path.
add_executable(headers_test headers.c headers.cpp)
set_target_properties(headers_test PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(headers_test PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Werror
  $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti>)
cudart_lite_replace_runtime(headers_test)
cudart_lite_add_test(headers_test LABELS toolkit)
