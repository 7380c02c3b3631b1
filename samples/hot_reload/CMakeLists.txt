# The second build of ball.cu stands for the one that you make after editing it.
cudart_lite_add_image(ball.fatbin ball.cu -fatbin -arch=${CUDART_LITE_IMAGE_ARCHITECTURE} -DBOUNCE=0.25f)
add_executable(hot_reload main.cpp ball.cu ball.fatbin)
target_link_libraries(hot_reload PRIVATE cudart_lite_options)
cudart_lite_replace_runtime(hot_reload)
cudart_lite_add_test(hot_reload COMMAND hot_reload ball.fatbin)
