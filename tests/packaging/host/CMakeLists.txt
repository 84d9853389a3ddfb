# An SDK that makes itself hard to link into. It is built with the tests, and on its
# own by scripts/check-packages.
#
# With -DAXISFOLD_URL it takes Axisfold's source by FetchContent, else the
# installed package. -DHOST_EIGEN names the folder of the Eigen that it uses.

cmake_minimum_required(VERSION 3.21)
project(host LANGUAGES C CXX)
enable_testing()

# These reach Axisfold's own sources too, when it is a subproject.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)

find_package(gflags REQUIRED)
find_package(glog REQUIRED)
find_package(Threads REQUIRED)
find_path(HOST_EIGEN Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)

if(AXISFOLD_URL)
  include(FetchContent)
  FetchContent_Declare(axisfold GIT_REPOSITORY ${AXISFOLD_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(axisfold)
  if(TARGET reduce_tool OR TARGET sdk_test)
    message(FATAL_ERROR "Axisfold forced its tools or tests on the host")
  endif()
  add_subdirectory(${axisfold_SOURCE_DIR}/examples examples)
elseif(NOT TARGET axisfold::axisfold)
  find_package(axisfold 0.1 REQUIRED)
endif()

add_executable(host host.cc)
target_include_directories(host SYSTEM BEFORE PRIVATE ${HOST_EIGEN})
target_link_libraries(host PRIVATE axisfold::axisfold gflags glog::glog Threads::Threads)
include(CheckCSourceRuns)
check_c_source_runs([[int main() { return !__builtin_cpu_supports("avx2"); }]] HOST_HAS_AVX2)
if(HOST_HAS_AVX2)
  # With these, Eigen aligns and frees memory otherwise than in the library.
  target_compile_options(host PRIVATE -mavx2 -mfma)
endif()
target_compile_options(host PRIVATE -O0)  # Inline functions stay as shared symbols.
add_test(NAME host_test COMMAND host --threads=3)
