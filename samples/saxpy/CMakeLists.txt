add_executable(saxpy saxpy.cu)
target_link_libraries(saxpy PRIVATE cudart_lite_options)
cudart_lite_replace_runtime(saxpy)
cudart_lite_add_test(saxpy LABELS toolkit)
