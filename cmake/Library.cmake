# The archive, and the options that every target of this project is compiled with.

# Never passed on to users.
add_library(cudart_lite_options INTERFACE)
target_compile_features(cudart_lite_options INTERFACE cxx_std_20)
target_include_directories(cudart_lite_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cudart_lite_options SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

add_library(cudart_lite_objects OBJECT)
foreach(directory base driver registry scene launch frames textures cudart_lite)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.cpp)
  target_sources(cudart_lite_objects PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${directory})
endforeach()
set_target_properties(cudart_lite_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD_MODE GROUP)
target_compile_options(cudart_lite_objects PRIVATE
  -O2 -fno-tree-vectorize -fno-lto -ffunction-sections -fdata-sections -Wno-deprecated-declarations
  # A "unique" symbol would keep dlclose from unloading the plug-in that holds it.
  $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
target_link_libraries(cudart_lite_objects PRIVATE cudart_lite_options Boost::headers)

# The archive has one member, so a linker takes all of it or none, and never fills gaps from libcudart.
# --unique keeps each function in a section of its own, for --gc-sections.
set(cudart_lite_object ${PROJECT_BINARY_DIR}/cudart_lite.o)
add_custom_command(OUTPUT ${cudart_lite_object}
  COMMAND ${CMAKE_LINKER} -r --unique -o ${cudart_lite_object} $<TARGET_OBJECTS:cudart_lite_objects>
  DEPENDS cudart_lite_objects $<TARGET_OBJECTS:cudart_lite_objects>
  COMMENT "Joining the library into one object" COMMAND_EXPAND_LISTS VERBATIM)

add_library(cudart_lite STATIC ${cudart_lite_object})
add_library(cudart_lite::cudart_lite ALIAS cudart_lite)
set_target_properties(cudart_lite PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(cudart_lite INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# The C++ library is named for the sake of programs written in C.
target_link_libraries(cudart_lite INTERFACE CUDA::toolkit pthread ${CMAKE_DL_LIBS} stdc++ m)
# Only this archive has that function, so it is linked even where libcudart comes first on the line.
target_link_options(cudart_lite INTERFACE $<HOST_LINK:LINKER:--undefined=cudartLiteGetErrorDetail>)
