add_executable(dispatch main.c particles.cu)
target_link_libraries(dispatch PRIVATE cudart_lite_options)
cudart_lite_replace_runtime(dispatch)
cudart_lite_add_test(dispatch LABELS toolkit)
