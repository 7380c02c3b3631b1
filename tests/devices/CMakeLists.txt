add_executable(devices_test device_list_test.cpp device_view_test.cpp kernels.cu)
target_link_libraries(devices_test PRIVATE cudart_lite_options GTest::gtest_main CUDA::cuda_driver)
set_target_properties(devices_test PROPERTIES SKIP_BUILD_RPATH ON)
cudart_lite_replace_runtime(devices_test)

set(machine CUDART_LITE_SIMULATOR_DEVICES=3)
cudart_lite_add_test(devices.all SIMULATOR LABELS toolkit ENVIRONMENT ${machine} COMMAND devices_test)
cudart_lite_add_test(devices.mapped SIMULATOR LABELS toolkit ENVIRONMENT ${machine} CUDART_LITE_DEVICES=2,0
  COMMAND devices_test)
