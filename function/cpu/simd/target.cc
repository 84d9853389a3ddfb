#include "function/cpu/simd/target.h"

#include <atomic>

#include "axisfold/simd_target.h"
#include "function/cpu/simd/tuned_target.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

// Highway gives better targets lower bits.
int64_t UsableTargets() {
  static const int64_t targets = HWY_SUPPORTED_TARGETS & HWY_TARGETS;
  return targets;
}

int64_t TargetAt(int index) {
  int64_t targets = index < 0 ? 0 : UsableTargets();
  for (; index > 0 && targets != 0; --index) targets &= targets - 1;
  return targets & -targets;
}

std::atomic<int64_t> chosen_target{0};

int64_t ActiveTarget() {
  const int64_t target = chosen_target.load(std::memory_order_relaxed);
  return target != 0 ? target : TargetAt(0);
}

}  // namespace

size_t internal::DispatchIndex() {
  if constexpr ((HWY_TARGETS & (HWY_TARGETS - 1)) == 0) return 0;
  const auto slots =
      HWY_CHOSEN_TARGET_SHIFT(ActiveTarget()) | HWY_CHOSEN_TARGET_MASK_SCALAR;
  return __builtin_ctzll(slots);
}

bool internal::IsTunedTargetActive() { return IsTuned(ActiveTarget()); }

int NumSimdTargets() { return __builtin_popcountll(UsableTargets()); }

const char* SimdTargetName(int index) {
  return hwy::TargetName(TargetAt(index));
}

const char* ActiveSimdTarget() { return hwy::TargetName(ActiveTarget()); }

Status SetSimdTarget(std::string_view name) {
  for (int i = 0; i < NumSimdTargets(); ++i) {
    if (name == SimdTargetName(i)) {
      chosen_target = TargetAt(i);
      return {};
    }
  }
  return Error(StatusCode::kUnsupported, "no SIMD target named '", name,
               "' runs here; the best one is ", SimdTargetName(0));
}

}  // namespace axisfold
