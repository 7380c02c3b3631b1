# Sets cudart_lite_header_version from the public header, the one place that states the version.
function(cudart_lite_read_version header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} line REGEX "^#define CUDART_LITE_VERSION ")
  string(REGEX MATCH "[0-9]+" number "${line}")
  math(EXPR major "${number} / 10000")
  math(EXPR minor "${number} / 100 % 100")
  math(EXPR patch "${number} % 100")
  set(cudart_lite_header_version ${major}.${minor}.${patch} PARENT_SCOPE)
endfunction()

cudart_lite_read_version(${CMAKE_CURRENT_LIST_DIR}/../include/cudart_lite/cudart_lite.h)
