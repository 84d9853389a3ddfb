# A project that has never heard of C++.

cmake_minimum_required(VERSION 3.21)
project(c_host LANGUAGES C)
enable_testing()

find_package(axisfold 0.1 REQUIRED)
add_executable(c_host ../../../examples/minimal_host.c)
target_link_libraries(c_host PRIVATE axisfold::c)
add_test(NAME c_host COMMAND c_host)
