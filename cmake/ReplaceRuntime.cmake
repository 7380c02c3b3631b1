# cudart_lite_replace_runtime(TARGET...)
#
# Switches executables and libraries from NVIDIA's runtime to cudart_lite. Call it after their target_link_libraries().
function(cudart_lite_replace_runtime)
  set(nvidia_runtime "^(\\$<LINK_ONLY:)?(CUDA::|-l)?cudart(_static)?>?$|/libcudart(_static\\.a|\\.so[.0-9]*)$")
  find_package(CUDAToolkit REQUIRED QUIET)
  # Relocatable device code needs this, and CMake names it only along with NVIDIA's runtime. Unused, it adds nothing.
  find_library(device_runtime cudadevrt HINTS ${CUDAToolkit_LIBRARY_DIR} ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES}
    NO_CACHE)
  if(NOT device_runtime)
    set(device_runtime "")
  endif()

  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None)
    get_target_property(type ${target} TYPE)
    set(properties LINK_LIBRARIES)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      list(APPEND properties INTERFACE_LINK_LIBRARIES)
    endif()
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(libraries TARGET ${target} PROPERTY ${property})
      list(FILTER libraries EXCLUDE REGEX "${nvidia_runtime}")
      if(property IN_LIST properties)
        list(APPEND libraries ${device_runtime} cudart_lite::cudart_lite)
      endif()
      # Set directly, since target_link_libraries() refuses to mix its plain and keyword forms on one target.
      set_property(TARGET ${target} PROPERTY ${property} "${libraries}")
    endforeach()
    target_link_options(${target} PRIVATE $<HOST_LINK:LINKER:--gc-sections>)
  endforeach()
endfunction()
