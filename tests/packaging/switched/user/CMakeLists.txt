# Uses the libraries that the project above has installed.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES C)
find_package(cudart_lite REQUIRED)
find_package(switched REQUIRED)

add_executable(user ../count.c)
target_link_libraries(user PRIVATE switched::library_STATIC switched::library_INTERFACE)
