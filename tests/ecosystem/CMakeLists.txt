# NVIDIA's libraries and PyTorch, on top of cudart_lite. Both talk to the driver in ways that only a real one answers.
foreach(name cublas_test cublas_in_frames_test)
  if(TARGET CUDA::cublas)
    add_executable(${name} ${name}.cu)
    target_link_libraries(${name} PRIVATE cudart_lite_options CUDA::cublas)
    cudart_lite_replace_runtime(${name})
    cudart_lite_add_test(${name} NEEDS_GPU "cuBLAS brings machine code")
  else()
    cudart_lite_skip_test(${name} "this toolkit has no cuBLAS")
  endif()
endforeach()

find_program(PYTHON python3)
if(PYTHON)
  cudart_lite_add_test(pytorch NEEDS_GPU "PyTorch brings machine code" TIMEOUT 600
    COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/pytorch_test.py $<TARGET_FILE:cudart_lite_shared>)
endif()
