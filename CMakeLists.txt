cmake_minimum_required(VERSION 3.22)
project(cudart_lite VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests, samples and benchmarks" ON)

find_package(CUDAToolkit REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(Threads REQUIRED)

# What every target of this project is compiled with. It is never passed on to users.
add_library(cudart_lite_options INTERFACE)
target_compile_features(cudart_lite_options INTERFACE cxx_std_20)
target_compile_options(cudart_lite_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Werror>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Werror>")
target_include_directories(cudart_lite_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cudart_lite_options SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

file(GLOB library_sources CONFIGURE_DEPENDS
  driver/*.cpp registry/*.cpp scene/*.cpp launch/*.cpp textures/*.cpp cudart_lite/*.cpp)
if(library_sources)
  add_library(cudart_lite STATIC ${library_sources})
  add_library(cudart_lite::cudart_lite ALIAS cudart_lite)
  set_target_properties(cudart_lite PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(cudart_lite PRIVATE -O2 -ffunction-sections -fdata-sections -Wno-deprecated-declarations)
  target_include_directories(cudart_lite PUBLIC include)
  target_include_directories(cudart_lite SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(cudart_lite PRIVATE cudart_lite_options Boost::headers PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endif()

if(BUILD_TESTING)
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "GPU architectures of the tests, samples and benchmarks")
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_testing()
  find_package(GTest REQUIRED)
endif()

file(GLOB parts CONFIGURE_DEPENDS simulator/CMakeLists.txt tools/CMakeLists.txt)
if(BUILD_TESTING)
  file(GLOB test_parts CONFIGURE_DEPENDS tests/*/CMakeLists.txt samples/*/CMakeLists.txt bench/CMakeLists.txt)
endif()
foreach(part IN LISTS parts test_parts)
  get_filename_component(directory ${part} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
