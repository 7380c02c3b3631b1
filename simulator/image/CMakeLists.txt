# The fatbin reader with decompression, for the simulator and the command-line tool.
find_path(LZ4_INCLUDE_DIR lz4.h REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

add_library(cudart_lite_image STATIC decompress.cpp ${PROJECT_SOURCE_DIR}/registry/fatbin.cpp)
set_target_properties(cudart_lite_image PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(cudart_lite_image SYSTEM PRIVATE ${LZ4_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(cudart_lite_image PRIVATE cudart_lite_options ${LZ4_LIBRARY} ${ZSTD_LIBRARY})
