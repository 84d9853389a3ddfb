# Also builds on its own, against an installed Axisfold:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX

cmake_minimum_required(VERSION 3.21)
project(axisfold_examples LANGUAGES C CXX)
enable_testing()

if(NOT TARGET axisfold::axisfold)
  find_package(axisfold 0.1 REQUIRED)
endif()

foreach(example ctc_decode exposure_check segmentation yolov8_decode)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE axisfold::axisfold)
  add_test(NAME example_${example} COMMAND ${example})
endforeach()
set_tests_properties(example_exposure_check PROPERTIES
  PASS_REGULAR_EXPRESSION "red 0.75, green 1.00, blue 1.00")

if(TARGET axisfold::c)
  add_executable(minimal_host minimal_host.c)
  target_link_libraries(minimal_host PRIVATE axisfold::c)
  add_test(NAME example_minimal_host COMMAND minimal_host)
endif()
