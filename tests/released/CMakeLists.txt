# 0.1/ holds that release's headers and the names that its archive defined with CUDA 13.0. They are never edited.
# The same sources are built against those headers, as objects in the field were, and against today's.
foreach(headers 0.1 today)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${headers})
  if(headers STREQUAL "today")
    set(folder ${PROJECT_SOURCE_DIR}/include)
  endif()
  add_library(released_${headers}_library SHARED library.cpp)
  add_executable(released_${headers} program.cpp calls.c layouts.c)
  target_link_libraries(released_${headers} PRIVATE released_${headers}_library)
  foreach(target released_${headers} released_${headers}_library)
    target_include_directories(${target} BEFORE PRIVATE ${folder})
    target_compile_options(${target} PRIVATE -O0 -Wall -Wextra -Wpedantic -Werror)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 CXX_STANDARD 17 CXX_EXTENSIONS OFF UNITY_BUILD OFF)
    cudart_lite_replace_runtime(${target})
  endforeach()
  cudart_lite_add_test(released.headers_${headers} COMMAND released_${headers})
endforeach()

cudart_lite_add_test(released.exports LABELS toolkit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh
  $<TARGET_FILE:cudart_lite> ${CUDAToolkit_VERSION_MAJOR})
