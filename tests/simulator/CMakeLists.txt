# These tests call functions that older toolkits do not declare.
if(CUDAToolkit_VERSION VERSION_LESS 12.9)
  return()
endif()

# An image that holds no PTX.
add_custom_command(OUTPUT machine_code.fatbin DEPENDS machine_code.cu
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -gencode arch=compute_90,code=sm_90 -o machine_code.fatbin
          ${CMAKE_CURRENT_SOURCE_DIR}/machine_code.cu)

# driver_contract passes on a real driver too. simulator_behaviour is about what only the simulator does.
add_library(contract OBJECT contract_clusters.cpp contract_contexts.cpp contract_memory.cpp contract_stream_values.cpp
  contract_tensor_maps.cpp contract_virtual_memory.cpp contract_work.cpp)
add_executable(driver_contract $<TARGET_OBJECTS:contract>)
add_executable(driver_contract_through_archive $<TARGET_OBJECTS:contract>)
add_executable(simulator_behaviour behaviour_control.cpp behaviour_checking.cpp behaviour_graphs.cpp
  behaviour_device_code.cpp behaviour_unsimulated.cpp behaviour_virtual_memory.cpp machine_code.fatbin)
target_compile_definitions(simulator_behaviour PRIVATE MACHINE_CODE="${CMAKE_CURRENT_BINARY_DIR}/machine_code.fatbin")
foreach(program contract driver_contract driver_contract_through_archive simulator_behaviour)
  target_link_libraries(${program} PRIVATE cudart_lite_options CUDA::cuda_driver GTest::gtest_main ${CMAKE_DL_LIBS})
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program} PROPERTIES SKIP_BUILD_RPATH ON)
  add_dependencies(${program} cudart_lite_simulator)
endforeach()

# The archive must win over -lcuda, which comes first.
target_link_libraries(driver_contract_through_archive PRIVATE cudart_lite::driver)

set(filter GTEST_FILTER=*)
cudart_lite_allow_restarts(contract simulator_behaviour)
if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu)
  set(filter GTEST_FILTER=-Mapped*)
  cudart_lite_skip_test(simulator.Mapped "qemu's mremap cannot show pages at a second address" simulator)
endif()

cudart_lite_add_test(driver_contract ENVIRONMENT ${filter} LABELS asan)
cudart_lite_add_test(driver_contract_through_archive ENVIRONMENT ${filter} LABELS asan)
cudart_lite_add_test(simulator_behaviour SIMULATOR ENVIRONMENT CUDART_LITE_SIMULATOR_DEVICES=3 ${filter}
  LABELS asan tsan)

# What needs the driver's private tables gets one line, and fails without crashing.
foreach(library cudart cudart_static cublas)
  if(NOT TARGET CUDA::${library})
    cudart_lite_skip_test(private_tables_${library} "this toolkit has no ${library}" simulator)
    continue()
  endif()
  add_executable(private_tables_${library} private_tables.cpp)
  string(TOUPPER WITH_${library} definition)
  target_compile_definitions(private_tables_${library} PRIVATE ${definition})
  target_link_libraries(private_tables_${library} PRIVATE cudart_lite_options CUDA::toolkit CUDA::${library})
  cudart_lite_add_test(private_tables_${library} SIMULATOR)
  set_tests_properties(private_tables_${library} PROPERTIES
    PASS_REGULAR_EXPRESSION "^cudart_lite simulator: [^\n]*private tables[^\n]*\nIt did not start.\n$")
endforeach()
