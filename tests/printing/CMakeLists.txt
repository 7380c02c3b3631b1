# Which images count as printing, with no library and no driver.
set(real -arch=${CUDART_LITE_IMAGE_ARCHITECTURE})
string(REPLACE sm_ compute_ virtual ${real})
foreach(prints 0 1)
  set(source kernel.cu -DPRINTS=${prints})
  cudart_lite_add_image(usual${prints}.fatbin ${source} -fatbin ${real})
  cudart_lite_add_image(ptx_only${prints}.fatbin ${source} -fatbin ${virtual} -Xfatbin=-compress=false)
  list(APPEND images usual${prints}.fatbin ptx_only${prints}.fatbin)
endforeach()
set(source kernel.cu -DPRINTS=0)
cudart_lite_add_image(compressed.fatbin ${source} -fatbin ${real} -Xfatbin=-compress-all)
cudart_lite_add_image(compressed_ptx.fatbin ${source} -fatbin ${virtual} -Xfatbin=-compress-all)
cudart_lite_add_image(raw.ptx ${source} -ptx ${real})
cudart_lite_add_image(raw.cubin ${source} -cubin ${real})

add_executable(may_print_test may_print_test.cpp ${PROJECT_SOURCE_DIR}/registry/may_print.cpp
  ${PROJECT_SOURCE_DIR}/registry/fatbin.cpp ${images} compressed.fatbin compressed_ptx.fatbin raw.ptx raw.cubin)
target_link_libraries(may_print_test PRIVATE cudart_lite_options cudart_lite GTest::gtest_main)
cudart_lite_add_test(may_print_test SIMULATOR LABELS asan toolkit)

if(NOT WIN32)
  add_library(image_plugin MODULE image_plugin.cpp ${PROJECT_SOURCE_DIR}/registry/image_code.cpp
    ${PROJECT_SOURCE_DIR}/registry/fatbin.cpp ${PROJECT_SOURCE_DIR}/base/os.cpp)
  target_link_libraries(image_plugin PRIVATE cudart_lite_options CUDA::toolkit)
  add_dependencies(may_print_test image_plugin)
endif()
