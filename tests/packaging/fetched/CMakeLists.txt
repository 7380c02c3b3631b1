# A project that embeds cudart_lite, and checks that this changes nothing around it.
cmake_minimum_required(VERSION 3.22)
project(fetched LANGUAGES CXX CUDA)

include(FetchContent)
FetchContent_Declare(cudart_lite GIT_REPOSITORY ${CUDART_LITE_URL} GIT_TAG main)
FetchContent_MakeAvailable(cudart_lite)

add_library(scale STATIC ../app/scale.cu)
add_executable(app ../app/main.cu)
target_link_libraries(app PRIVATE scale)
set_target_properties(scale app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
cudart_lite_replace_runtime(scale app)

add_executable(driver ../app/driver.c)
set_source_files_properties(../app/driver.c PROPERTIES LANGUAGE CXX) # this project has no C
target_link_libraries(driver PRIVATE cudart_lite::driver)

install(TARGETS scale EXPORT scale DESTINATION lib)
install(EXPORT scale DESTINATION lib/cmake)
export(EXPORT scale)

get_directory_property(targets DIRECTORY ${cudart_lite_SOURCE_DIR} BUILDSYSTEM_TARGETS)
get_directory_property(subdirectories DIRECTORY ${cudart_lite_SOURCE_DIR} SUBDIRECTORIES)
list(REMOVE_ITEM targets cudart_lite cudart_lite_objects cudart_lite_small_objects cudart_lite_options)
foreach(target cudart_lite_driver cudart_lite_driver_objects)
  get_target_property(on_request ${target} EXCLUDE_FROM_ALL)
  if(on_request)
    list(REMOVE_ITEM targets ${target})
  endif()
endforeach()
if(targets OR subdirectories)
  message(FATAL_ERROR "The subproject builds more than the archive: ${targets} ${subdirectories}")
endif()
foreach(setting BUILD_TESTING CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_CUDA_RUNTIME_LIBRARY
    CMAKE_INSTALL_LIBDIR CMAKE_POSITION_INDEPENDENT_CODE CPACK_GENERATOR)
  if(${setting})
    message(FATAL_ERROR "The subproject set ${setting}")
  endif()
endforeach()
