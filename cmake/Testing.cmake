# What tests, samples and benchmarks are built with, and how a test says where it runs.

set(CUDART_LITE_TEST_ON "" CACHE STRING "Where tests run: gpu, simulator, or empty for the GPU if there is one")
set(test_driver ${CUDART_LITE_TEST_ON})
if(NOT test_driver)
  execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE gpus ERROR_QUIET)
  set(test_driver simulator)
  if(gpus MATCHES "^GPU")
    set(test_driver gpu)
  endif()
endif()
if(NOT test_driver MATCHES "^(gpu|simulator)$")
  message(FATAL_ERROR "CUDART_LITE_TEST_ON is '${test_driver}'; it must be gpu, simulator or empty.")
endif()
message(STATUS "Tests run on the ${test_driver}")

set(driver_file libcuda.so.1)
set(library_path LD_LIBRARY_PATH)
set(path_separator :)
# For tests that step in between the library and the C library.
set(wrap_dlsym LINKER:--wrap=dlsym)
set(wrap_malloc LINKER:--wrap=malloc,--wrap=realloc,--wrap=posix_memalign)
# For the programs of tests/guest/isolated_main.cpp, which must print nothing after its last line.
set(silent_exit FAIL_ON "\nExiting[.]\n.")

set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "GPU architectures of the tests, samples and benchmarks")
set(CMAKE_CUDA_STANDARD 17)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# The compiler may be a script that stands apart from the toolkit's other programs.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --dryrun -dlink any.o OUTPUT_VARIABLE nvcc_steps ERROR_VARIABLE nvcc_steps)
string(REGEX MATCH "_HERE_=([^\r\n]*)" nvcc_steps "${nvcc_steps}")
file(TO_CMAKE_PATH "${CMAKE_MATCH_1}" nvcc_folder)
if(WIN32 AND CMAKE_CROSSCOMPILING)
  include(${CMAKE_CURRENT_LIST_DIR}/wine/Cuda.cmake)
else()
  enable_language(CUDA)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_testing()
if(NOT without_googletest)
  find_package(GTest REQUIRED)
  # Optimising the tests' own code takes far longer than it saves them.
  set_property(TARGET GTest::gtest APPEND PROPERTY INTERFACE_COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  include(GoogleTest)
endif()
if(NOT MSVC)
  # Only beside the tests, so that a newer compiler's warnings never stop somebody's installation.
  target_compile_options(cudart_lite_options INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Werror>")
endif()
if(WIN32)
  include(${CMAKE_CURRENT_LIST_DIR}/windows/Testing.cmake)
endif()

# Some toolkits come with no stub of the driver. The simulator has its name and its symbols.
if(NOT TARGET CUDA::cuda_driver)
  add_library(CUDA::cuda_driver INTERFACE IMPORTED)
  target_link_libraries(CUDA::cuda_driver INTERFACE cudart_lite_simulator)
endif()

# A cross build may have a toolkit's headers and none of its libraries. CUDA::cudart is then missing.
set(without_nvidia_libraries "needs NVIDIA's libraries for this platform")

set(CUDART_LITE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(CUDART_LITE_SANITIZE)
  string(REPLACE "," ";" flags ${CUDART_LITE_SANITIZE})
  list(TRANSFORM flags PREPEND -fsanitize=)
  add_link_options("$<HOST_LINK:${flags}>")
  target_link_options(cudart_lite_shared PRIVATE ${flags})
  # gcc's flow analysis raises false alarms in instrumented code.
  list(APPEND flags -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all -Wno-error)
  list(JOIN flags "," nvcc_flags)
  target_compile_options(cudart_lite_options INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${nvcc_flags}>")
endif()

# LABEL_tests builds what the tests with that label need.
foreach(label asan tsan toolkit)
  add_custom_target(${label}_tests)
  if(NOT MSVC)
    add_dependencies(${label}_tests cudart_lite_simulator)
  endif()
endforeach()

# Reports a test as skipped, with the reason as its output and in its name. Any further arguments are labels.
function(cudart_lite_skip_test name reason)
  add_test(NAME "${name} (${reason})" COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties("${name} (${reason})" PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: " LABELS "${ARGN}")
endfunction()

# Sets `out` to the ENVIRONMENT_MODIFICATION for a test on `driver`. Any further arguments are NAME=VALUE.
function(cudart_lite_test_environment out driver)
  set(environment)
  if(driver STREQUAL "simulator")
    set(simulator ${PROJECT_BINARY_DIR}/simulator)
    set(environment CUDART_LITE_DRIVER=set:${simulator}/${driver_file} ${library_path}=path_list_prepend:${simulator})
  endif()
  if(CUDART_LITE_SANITIZE MATCHES address)
    # gcc 12's leak check crashes on a plug-in's thread-local block that happens to start 16 bytes into a page.
    list(APPEND environment ASAN_OPTIONS=path_list_prepend:intercept_tls_get_addr=0)
  endif()
  if(CUDART_LITE_SANITIZE MATCHES thread)
    # By default every test would wait a whole second for races with its exit.
    list(APPEND environment TSAN_OPTIONS=path_list_prepend:atexit_sleep_ms=100)
  endif()
  foreach(setting IN LISTS ARGN)
    string(REGEX REPLACE "^([^=]*)=(.*)" "\\1=set:\\2" setting "${setting}")
    list(APPEND environment "${setting}")
  endforeach()
  set(${out} "${environment}" PARENT_SCOPE)
endfunction()

# cudart_lite_add_test(NAME [SIMULATOR | NEEDS_GPU reason] [NATIVE reason] [TIMEOUT seconds] [LABELS label...]
#                      [ENVIRONMENT NAME=VALUE...] [COMMAND program argument...])
#
# Runs COMMAND, or else the executable target NAME: on the GPU where there is one, otherwise on the simulator.
# SIMULATOR chooses the simulator always; NEEDS_GPU skips the test where there is no GPU, and NATIVE in a cross
# build. There, a COMMAND that starts with a target runs in the emulator, and a script must see to that itself.
# A test is labelled with the name of its directory and with "gpu" or "simulator". Exit status 77 means skipped.
# The labels asan and tsan add it to `./run sanitize`, and toolkit adds it to `./run matrix`.
function(cudart_lite_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SIMULATOR" "NEEDS_GPU;NATIVE;TIMEOUT" "LABELS;ENVIRONMENT;COMMAND")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cudart_lite_add_test(${name}): unknown arguments ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(directory ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  if(arg_SIMULATOR)
    set(test_driver simulator)
  endif()
  if(arg_NEEDS_GPU AND test_driver STREQUAL "simulator")
    cudart_lite_skip_test(${name} "needs a GPU: ${arg_NEEDS_GPU}" ${directory})
    return()
  endif()
  if(arg_NATIVE AND CMAKE_CROSSCOMPILING)
    cudart_lite_skip_test(${name} "needs a native build: ${arg_NATIVE}" ${directory})
    return()
  endif()
  if(NOT arg_COMMAND)
    set(arg_COMMAND ${name})
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 180)
  endif()

  list(GET arg_COMMAND 0 program)
  foreach(label IN LISTS arg_LABELS)
    if(TARGET ${label}_tests AND TARGET ${program})
      add_dependencies(${label}_tests ${program})
    endif()
  endforeach()
  cudart_lite_test_environment(environment ${test_driver} ${arg_ENVIRONMENT})
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}" TIMEOUT ${arg_TIMEOUT}
    SKIP_RETURN_CODE 77 LABELS "${directory};${test_driver};${arg_LABELS}")
endfunction()

# cudart_lite_discover_tests(PROGRAM [FILTER pattern] [SIMULATOR] [ALONE_ON_GPU] [TIMEOUT seconds] [LABELS label...]
#                            [ENVIRONMENT NAME=VALUE...] [FAIL_ON regex])
#
# Adds each GoogleTest test of PROGRAM that FILTER matches as a test of its own, which is skipped if it skips.
# ALONE_ON_GPU keeps other tests off the GPU meanwhile. The other options are those of cudart_lite_add_test.
function(cudart_lite_discover_tests program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SIMULATOR;ALONE_ON_GPU" "FILTER;TIMEOUT;FAIL_ON" "LABELS;ENVIRONMENT")
  get_filename_component(directory ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  if(arg_SIMULATOR)
    set(test_driver simulator)
  endif()
  if(NOT arg_FILTER)
    set(arg_FILTER *)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 180)
  endif()
  set(serial OFF)
  if(arg_ALONE_ON_GPU AND test_driver STREQUAL "gpu")
    set(serial ON)
  endif()
  cudart_lite_test_environment(environment ${test_driver} ${arg_ENVIRONMENT})
  foreach(label IN LISTS arg_LABELS)
    if(TARGET ${label}_tests)
      add_dependencies(${label}_tests ${program})
    endif()
  endforeach()

  # CTest reads these scripts around the discovery, which can neither be given an environment nor pass lists on.
  string(MD5 id "${program} ${arg_FILTER}")
  cudart_lite_add_ctest_script(before_${id} [[
    set(library_path "$ENV{@library_path@}")
    set(ENV{@library_path@} "@PROJECT_BINARY_DIR@/simulator@path_separator@${library_path}")
  ]])
  gtest_discover_tests(${program} TEST_FILTER ${arg_FILTER} TEST_PREFIX ${directory}. TEST_LIST tests_${id}
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  cudart_lite_add_ctest_script(after_${id} [[
    set(ENV{@library_path@} "${library_path}")
    if(NOT tests_@id@)
      # A program that is not built, or a filter that matches nothing, fails under the same labels.
      set(tests_@id@ "@program@ has tests that match @arg_FILTER@")
      add_test("${tests_@id@}" "@CMAKE_COMMAND@" -E false)
    endif()
    set_tests_properties(${tests_@id@} PROPERTIES ENVIRONMENT_MODIFICATION "@environment@" TIMEOUT @arg_TIMEOUT@
      LABELS "@directory@;@test_driver@;@arg_LABELS@" RUN_SERIAL @serial@ FAIL_REGULAR_EXPRESSION [=[@arg_FAIL_ON@]=])
  ]])
endfunction()

# Has CTest run `code`, with the caller's @variables@ filled in, as it reads this directory's tests.
function(cudart_lite_add_ctest_script name code)
  file(CONFIGURE OUTPUT ${name}.cmake CONTENT "${code}" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.cmake)
endfunction()

# cudart_lite_add_image(OUTPUT SOURCE nvcc-flag...)
#
# Compiles SOURCE to a file for loading at run time. List OUTPUT among a target's sources to have it built.
list(GET CMAKE_CUDA_ARCHITECTURES -1 architecture)
string(REGEX REPLACE "^([0-9]+).*" "sm_\\1" CUDART_LITE_IMAGE_ARCHITECTURE ${architecture})
function(cudart_lite_add_image output source)
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  if(CMAKE_CROSSCOMPILING)
    separate_arguments(target_flags NATIVE_COMMAND "${CMAKE_CUDA_FLAGS}")
    list(APPEND host_compiler ${target_flags})
  endif()
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -std=c++17 ${ARGN} -o ${output} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
endfunction()

# cudart_lite_allow_restarts(TARGET...)
# Tells tests/support/death_tests.h how to start the programs again, where they run in qemu.
function(cudart_lite_allow_restarts)
  if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR [[","]] words)
    foreach(program IN LISTS ARGN)
      target_compile_definitions(${program} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:EMULATOR_WORDS="${words}">)
    endforeach()
  endif()
endfunction()
