# NVIDIA's libraries and PyTorch, on top of cudart_lite. Both talk to the driver in ways that only a real one answers.
if(TARGET CUDA::cublas)
  add_executable(cublas_test cublas_test.cu)
  target_link_libraries(cublas_test PRIVATE cudart_lite_options CUDA::cublas)
  cudart_lite_replace_runtime(cublas_test)
  cudart_lite_add_test(cublas_test NEEDS_GPU "cuBLAS brings machine code")
else()
  cudart_lite_skip_test(cublas_test "this toolkit has no cuBLAS")
endif()

find_program(PYTHON python3)
if(PYTHON)
  cudart_lite_add_test(pytorch NEEDS_GPU "PyTorch brings machine code" TIMEOUT 600
    COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/pytorch_test.py $<TARGET_FILE:cudart_lite_shared>)
endif()
