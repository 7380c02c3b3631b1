# Every kind of target, and every way of naming NVIDIA's runtime, with no CUDA language enabled.
# programs.txt lists the programs that must end up on cudart_lite alone.
cmake_minimum_required(VERSION 3.22)
project(switched LANGUAGES C)
find_package(CUDAToolkit REQUIRED)
set(shared_file ${CUDA_cudart_LIBRARY})
set(static_file ${CUDA_cudart_static_LIBRARY})

# The package is found in one directory, which switches a target of another.
add_subdirectory(early)
add_subdirectory(finder)
set(programs early/early)

add_library(main OBJECT ../app/devices.c)
cudart_lite_replace_runtime(main)

# program(NAME LIBRARY...)
macro(program name)
  add_executable(${name} $<TARGET_OBJECTS:main>)
  target_link_libraries(${name} PRIVATE ${ARGN})
  list(APPEND programs ${name})
endmacro()

add_library(renamed UNKNOWN IMPORTED)
set_target_properties(renamed PROPERTIES IMPORTED_CONFIGURATIONS RELEASE IMPORTED_LOCATION_RELEASE ${static_file})
add_library(other::runtime ALIAS renamed)
program(names CUDA::cudart CUDA::cudart_static cudart cudart_static -lcudart "-l cudart" -l:libcudart.so
  -l:libcudart_static.a ${shared_file} ${static_file} renamed other::runtime debug cudart optimized CUDA::cudart)

# Each of these must keep the library that stands beside the runtime.
add_library(beside STATIC beside.c)
set(need_beside LINKER:--require-defined=beside)
program(flags "-L${CMAKE_BINARY_DIR} -lcudart -lbeside" -Wl,--no-as-needed,-lcudart,--as-needed)
add_dependencies(flags beside)
program(expressions $<BUILD_INTERFACE:CUDA::cudart> $<$<CONFIG:Release>:CUDA::cudart_static> $<1:other::runtime>
  $<IF:$<CONFIG:Debug>,cudart,-lcudart_static> CUDA::cudart$<$<CONFIG:Release>:_static> $<TARGET_FILE:CUDA::cudart>
  $<TARGET_NAME_IF_EXISTS:CUDA::cudart> "$<$<TARGET_EXISTS:CUDA::cudart>:${shared_file};beside>")
target_link_options(flags PRIVATE ${need_beside})
target_link_options(expressions PRIVATE ${need_beside})

program(options)
target_link_options(options PRIVATE -lcudart LINKER:-lcudart LINKER:-lcudart,-lm "SHELL:-Xlinker -lcudart_static -lm"
  $<HOST_LINK:-lcudart> -cudart static --cudart=shared "SHELL:-cudart shared" ${shared_file})
set_target_properties(options PROPERTIES
  LINK_FLAGS "-lcudart -lcudart \"${shared_file}\" -cudart static" LINK_FLAGS_RELEASE "-Wl,-lcudart ${static_file}")

# Through libraries that are not switched themselves, and that another program goes on using as before.
add_library(blas INTERFACE IMPORTED)
set_target_properties(blas PROPERTIES
  INTERFACE_LINK_LIBRARIES $<LINK_ONLY:CUDA::cudart_static> INTERFACE_LINK_OPTIONS $<0:-lcudart>)
add_library(solver STATIC beside.c)
target_link_libraries(solver PRIVATE blas beside)
target_link_libraries(beside INTERFACE solver)
program(indirect $<$<CONFIG:Release>:solver>)
add_executable(bystander count.c)
target_link_libraries(bystander PRIVATE solver)

add_executable(switched::names ALIAS names)
add_custom_target(custom)
cudart_lite_replace_runtime(switched::names flags expressions options indirect custom)
cudart_lite_replace_runtime(names flags expressions options indirect)

# Each kind of library passes cudart_lite on to a program that is not switched itself.
foreach(kind STATIC SHARED OBJECT)
  add_library(library_${kind} ${kind} beside.c)
  target_link_libraries(library_${kind} PUBLIC CUDA::cudart PRIVATE $<$<CONFIG:Release>:CUDA::cudart_static>)
endforeach()
add_library(library_INTERFACE INTERFACE)
target_link_libraries(library_INTERFACE INTERFACE CUDA::cudart_static $<INSTALL_INTERFACE:cudart>)
add_library(library_IMPORTED STATIC IMPORTED)
set_target_properties(library_IMPORTED PROPERTIES
  IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/libbeside.a IMPORTED_LINK_INTERFACE_LIBRARIES "cudart;m")
add_dependencies(library_IMPORTED beside)
foreach(kind STATIC SHARED OBJECT INTERFACE IMPORTED)
  # Reached through a switched program first, and then switched itself.
  program(before_${kind} library_${kind})
  cudart_lite_replace_runtime(before_${kind} library_${kind})
  program(uses_${kind} library_${kind})
endforeach()

add_library(module MODULE count.c)
target_link_libraries(module CUDA::cudart_static)
cudart_lite_replace_runtime(module)

install(TARGETS library_STATIC library_INTERFACE EXPORT switched DESTINATION lib)
install(EXPORT switched NAMESPACE switched:: FILE switched-config.cmake DESTINATION lib/cmake/switched)

list(JOIN programs "\n" programs)
file(WRITE ${CMAKE_BINARY_DIR}/programs.txt "${programs}\n")
