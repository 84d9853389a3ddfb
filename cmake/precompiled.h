// The outside headers that nearly every source of the library reads. Sources
// still include what they use.

#ifndef AXISFOLD_CMAKE_PRECOMPILED_H_
#define AXISFOLD_CMAKE_PRECOMPILED_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <locale>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#endif  // AXISFOLD_CMAKE_PRECOMPILED_H_
