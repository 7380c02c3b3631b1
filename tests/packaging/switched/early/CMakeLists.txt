add_executable(early ../count.c)
target_link_libraries(early CUDA::cudart_static)
