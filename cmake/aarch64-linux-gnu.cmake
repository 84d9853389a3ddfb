# Cross-compiles for 64-bit Arm Linux with Debian's g++-aarch64-linux-gnu, and
# runs the tests under qemu-user. CMAKE_PREFIX_PATH names Arm builds of Highway
# and GoogleTest, unless multiarch packages have installed them.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
# A CPU with NEON and no SVE, as most edge devices have.
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu)
