add_executable(rewind rewind.cu)
target_link_libraries(rewind PRIVATE cudart_lite_options)
cudart_lite_replace_runtime(rewind)
cudart_lite_add_test(rewind)
