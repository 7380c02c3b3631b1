# A project that links NVIDIA's runtime in the usual ways, and is then switched over.
cmake_minimum_required(VERSION 3.22)
project(installed LANGUAGES C CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(scale STATIC ../app/scale.cu)
target_link_libraries(scale PUBLIC CUDA::cudart_static)
add_executable(app ../app/main.cu)
target_link_libraries(app scale CUDA::cudart)
set_target_properties(scale app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

find_package(cudart_lite 0.1 REQUIRED)
cudart_lite_replace_runtime(scale app)

add_executable(devices ../app/devices.c)
target_link_libraries(devices PRIVATE cudart_lite::cudart_lite)

add_executable(driver ../app/driver.c)
target_link_libraries(driver PRIVATE cudart_lite::cudart_lite cudart_lite::driver)
