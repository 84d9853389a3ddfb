#!/usr/bin/env bash
# The checks that are too slow for CI. docs/testing.md describes them.
#
#   tests/extended.sh [SUITE...]    (none: all of them)

source "$(dirname "$0")/../scripts/common.sh"

readonly suites=(asan tsan arm no_avx size large_files differential fuzz)
readonly kernel_tests=(sdk_test function_test reference_test allocation_test)

# build DIRECTORY "TARGET..." [CMAKE_OPTION...]
build() {
  cmake -S . -B "$1" -DAXISFOLD_BUILD_TESTS=ON "${@:3}" >/dev/null
  # shellcheck disable=SC2086
  cmake --build "$1" --target $2
}

# Debug, because every other build type compiles the library with -O3.
build_sanitized() {
  need_packages clang libclang-rt-dev
  build "$1" "$2" -DAXISFOLD_BUILD_TOOLS=OFF -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1 $3"
}

# run_tests DIRECTORY "TEST..."
run_tests() {
  ctest --test-dir "$1" -R "^(${2// /|})\$" --parallel "$(nproc)" \
    --timeout 3600 --output-on-failure
}

asan() {
  local tests="${kernel_tests[*]} functors_test"
  build_sanitized build-asan "$tests" -fsanitize=address,undefined
  UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1} \
    ASAN_OPTIONS=allocator_may_return_null=1 run_tests build-asan "$tests"
}

tsan() {
  # Races are the same on every SIMD target, so one is built.
  build_sanitized build-tsan "sdk_test function_test" \
    "-fsanitize=thread -DHWY_COMPILE_ONLY_STATIC"
  GTEST_FILTER='Thread*:Fork*' TSAN_OPTIONS=die_after_fork=0 \
    run_tests build-tsan "sdk_test function_test"
}

# Unpacks the distribution's Arm packages into a folder, and installs nothing.
unpack_arm_libraries() (
  mkdir -p "$1"/{lists/partial,debs}
  cd "$1/debs"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State::Lists="$1/lists" -o Dir::State::status=/dev/null
    -o Dir::Cache="$1" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" download libhwy-dev 'libhwy1*' libgtest-dev libgmock-dev
  for deb in *.deb; do dpkg -x "$deb" ..; done
)

arm() {
  need_packages g++-aarch64-linux-gnu qemu-user
  local root=$PWD/build-arm/libraries
  [[ -d $root/usr ]] || unpack_arm_libraries "$root"
  build build-arm "${kernel_tests[*]}" -DAXISFOLD_BUILD_TOOLS=OFF \
    --toolchain cmake/aarch64-linux-gnu.cmake -DCMAKE_PREFIX_PATH="$root/usr"
  # qemu-user cannot start threads in the child of a threaded process.
  AXISFOLD_TEST_PERCENT=${AXISFOLD_TEST_PERCENT:-25} GTEST_FILTER='-Fork*' \
    run_tests build-arm "${kernel_tests[*]}"
}

# The ordinary binary, on the first x86-64 instruction set and on the last before
# AVX.
no_avx() {
  need_packages qemu-user
  build build "reference_test function_test"
  for cpu in qemu64 Nehalem; do
    for test in reference_test function_test; do
      AXISFOLD_TEST_PERCENT=${AXISFOLD_TEST_PERCENT:-10} \
        qemu-x86_64 -cpu $cpu build/tests/$test --gtest_brief=1 \
        --gtest_filter='*RandomCases*:Batches*:NamedFunctions*'
    done
  done
}

size() {
  build build size_test
  build/tests/size_test --gtest_brief=1
}

large_files() {
  REDUCE_TOOL_LARGE_MIB=4096 scripts/test -R reduce_tool_test
}

differential() {
  scripts/test --show-only >/dev/null
  PYTHONPATH=build/python .venv/bin/python \
    tests/bindings/python/differential.py 0 1000000
}

fuzz() {
  need_packages clang libclang-rt-dev
  build build axisfold
  tests/fuzz/run "${FUZZ_SECONDS:-600}"
}

(($#)) || set -- "${suites[@]}"
for suite; do
  if [[ " ${suites[*]} " != *" $suite "* ]]; then
    echo "unknown suite '$suite'; there are: ${suites[*]}" >&2
    exit 2
  fi
done
need_packages "${BUILD_PACKAGES[@]}" libgmock-dev libgtest-dev
for suite; do
  echo "== $suite"
  "$suite"
done
