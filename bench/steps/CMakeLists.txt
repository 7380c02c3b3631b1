# The same objects in a module for each runtime, so that neither is loaded in a cheaper way than the other.
add_library(steps OBJECT
  shapes.cpp mixing_shapes.cpp engine_script.cpp tiny_chain.cu mixing.cu thrust_shape.cu engine.cu hopeless.cu
  stream_zero.cu)

set_source_files_properties(tiny_chain.cu mixing.cu thrust_shape.cu engine.cu hopeless.cu stream_zero.cu
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(steps_lite MODULE additions.cpp)
target_link_libraries(steps_lite PRIVATE steps)
target_link_options(steps_lite PRIVATE LINKER:--wrap=malloc,--wrap=posix_memalign)
cudart_lite_replace_runtime(steps_lite)

add_library(steps_libcudart MODULE)
target_link_libraries(steps_libcudart PRIVATE steps CUDA::cudart_static)

set_target_properties(steps steps_lite steps_libcudart PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
foreach(module steps_lite steps_libcudart)
  target_link_options(${module} PRIVATE LINKER:--exclude-libs,ALL,-Bsymbolic,--no-undefined)
endforeach()
