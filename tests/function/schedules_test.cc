// Every loop, packing and way of joining axes: that the planner takes it on
// each target that has it, and that it then gives the right results.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "axisfold/reduce_plan.h"
#include "axisfold/simd_target.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/random_case.h"
#include "tests/support/random_values.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;

enum class On { kAll, kTuned, kTunedX86, kAvx512, kGeneral };

bool ActiveTargetIsAmong(On targets) {
  const std::string_view target = ActiveSimdTarget();
  const bool is_x86 = target == "AVX2" || target == "AVX3";
  const bool is_tuned = is_x86 || target.substr(0, 4) == "NEON";
  return targets == On::kAll || (targets == On::kTuned && is_tuned) ||
         (targets == On::kTunedX86 && is_x86) ||
         (targets == On::kAvx512 && target == "AVX3") ||
         (targets == On::kGeneral && !is_tuned);
}

struct Arrangement {
  Dims shape;
  Dims axes;
  Dims order = {};  // The axes as they lie in memory, if not in C order.
  int padded = -1;  // An axis that has a gap after it.
};

struct Path {
  // Each is a part of the plan's description.
  std::vector<std::string> phrases;
  On targets;
  Arrangement arrangement;
  Op op = Op::kSum;
  DType dtype = DType::kFloat32;
  bool skip_nan = false;
};

// Every op is run on these.
const std::vector<Path>& SmallPaths() {
  static const std::vector<Path> paths = {
      {{"kernel copy", "packing copied"}, On::kAll, {{37, 1, 130}, {1}, {}, 2}},
      {{"kernel copy", "planes"}, On::kAll, {{7, 1, 300}, {1}, {}, 2}},
      {{"loop row batches", "kernel tuned", "packing none"},
       On::kTuned,
       {{70, 31}, {1}}},
      {{"loop row batches", "listed lines"},
       On::kTuned,
       {{40, 15, 70}, {2}, {}, 1},
       Op::kMax,
       DType::kUInt8},
      {{"loop short rows"},
       On::kAll,
       {{37, 60}, {1}},
       Op::kMinMax,
       DType::kInt32},
      {{"loop short rows"}, On::kTuned, {{37, 250}, {1}}},
      {{"listed lines", "tiles 1 x 3"}, On::kAll, {{5, 3, 2, 140}, {1, 3}}},
      {{"loop long rows"}, On::kAll, {{9, 3300}, {1}}, Op::kArgMax},
      {{"loop long rows"}, On::kAvx512, {{9, 3300}, {1}}},
      {{"loop overlapped rows"}, On::kTuned, {{7, 600}, {1}}, Op::kSoftmax},
      {{"loop interleaved records", "planes"},
       On::kTuned,
       {{5, 70, 3}, {2}, {}, 1}},
      {{"loop interleaved records"}, On::kTuned, {{70, 2}, {1}}, Op::kProd},
      {{"loop transposed records"}, On::kTuned, {{75, 7}, {1}, {}, 1}},
      {{"loop transposed records"}, On::kTuned, {{75, 29}, {1}}, Op::kArgMax},
      {{"loop columns", "planes"}, On::kAll, {{300, 3, 67}, {1}}},
      {{"loop columns", "planes"}, On::kAll, {{130, 4, 33}, {1}}},
      {{"loop columns", "planes"}, On::kAll, {{30, 4, 67}, {0}, {}, 2}},
      {{"tile 330 x 9"}, On::kAll, {{9, 66, 5}, {0}, {0, 2, 1}}},
      {{"listed lines"}, On::kAll, {{30, 2, 9, 70}, {0, 2}}},
      {{"columns per output 8"}, On::kAll, {{6, 3, 23, 9, 8}, {0, 2, 4}}},
      {{"columns per output 4", "lines per strip"},
       On::kAll,
       {{1500, 5, 4}, {0, 2}}},
      {{"columns per output 33", "tile 1 x"},
       On::kAll,
       {{600, 33}, {0, 1}, {}, 1}},
      {{"columns per output 5", "tiles 2 x"}, On::kAll, {{14, 600, 5}, {0, 2}}},
      {{"lines per strip"}, On::kAll, {{2000, 3}, {0}}},
      {{"loop columns", "blocks transposed"},
       On::kAll,
       {{1100, 19, 2}, {2}, {2, 1, 0}}},
      {{"loop interleaved records", "blocks transposed"},
       On::kTuned,
       {{2, 1100, 19}, {0}, {2, 1, 0}}},
      {{"packing copied", "blocks transposed"},
       On::kTuned,
       {{3, 400, 18, 2}, {3}, {3, 2, 1, 0}}},
      {{"loop columns"}, On::kAll, {{2, 19, 1100}, {0}, {0, 2, 1}}},
      {{"packing copied"}, On::kAll, {{1200, 19}, {0}, {1, 0}}, Op::kSoftmax},
      {{"packing copied", "read as float32"},
       On::kAll,
       {{9, 700}, {1}},
       Op::kSoftmax,
       DType::kFloat16},
      {{"packing masked"},
       On::kAll,
       {{700, 70}, {0}},
       Op::kSum,
       DType::kFloat32,
       true},
      {{"loop bands", "planes"}, On::kAvx512, {{3, 31, 50}, {1}}},
      {{"loop bands", "listed lines"}, On::kAvx512, {{9, 2, 11, 40}, {0, 2}}},
      {{"loop bands"}, On::kAvx512, {{70, 384}, {0}}},
      {{"loop line pairs"},
       On::kTunedX86,
       {{41, 192}, {0}},
       Op::kVar,
       DType::kUInt8},
      {{"loop line pairs"},
       On::kTunedX86,
       {{41, 195}, {0}},
       Op::kVar,
       DType::kInt8},
      {{"lines per sweep 2"}, On::kAvx512, {{23, 2100}, {0}}, Op::kMax},
      {{"lines per sweep 4"}, On::kTuned, {{23, 500}, {0}}},
      {{"lines per sweep 8"}, On::kTuned, {{23, 500}, {0}}, Op::kVar},
      {{"kernel general"},
       On::kAll,
       {{23, 500}, {0}},
       Op::kAbsMax,
       DType::kInt64},
      {{"kernel general"}, On::kGeneral, {{23, 500}, {0}}},
      {{"loop rank columns"}, On::kAll, {{50, 30}, {1}}, Op::kTopK},
      {{"loop rank rows"}, On::kAll, {{3, 100}, {1}}, Op::kTopK},
      {{"loop rank quads"}, On::kTuned, {{9, 500}, {1}}, Op::kTopK},
      {{"loop rank chunks"}, On::kAll, {{2, 5000}, {1}}, Op::kTopK},
      {{"loop rank parts"},
       On::kAll,
       {{2, 5000}, {1}},
       Op::kTopK,
       DType::kFloat32,
       true},
      {{"loop select", "packing none"},
       On::kAll,
       {{5000}, {0}},
       Op::kSelectAbove},
  };
  return paths;
}

// Inputs that fit no cache, or are worth splitting, are run with their own op.
const std::vector<Path>& LargePaths() {
  constexpr DType kF64 = DType::kFloat64;
  static const std::vector<Path> paths = {
      {{"loop columns", "source memory"},
       On::kAll,
       {{300, 7001}, {0}},
       Op::kMean,
       kF64},
      {{"loop columns", "source memory"},
       On::kAll,
       {{300, 7001}, {0}},
       Op::kArgMax,
       kF64},
      {{"loop columns", "source memory"},
       On::kAll,
       {{300, 7001}, {0}},
       Op::kVar,
       kF64},
      {{"loop rows abreast"}, On::kTuned, {{1703, 1001}, {1}}, Op::kSum, kF64},
      {{"loop rows abreast"}, On::kTuned, {{1703, 2001}, {1}}, Op::kMinMax},
      {{"loop rows in parts"}, On::kTuned, {{3, 600'001}, {1}}, Op::kSum, kF64},
      {{"loop rows in parts"}, On::kTuned, {{3, 1'100'001}, {1}}, Op::kMinMax},
      {{"loop rows in parts"}, On::kTuned, {{3, 1'100'001}, {1}}, Op::kAny},
      {{"packing none", "splits"},
       On::kAll,
       {{2000, 320}, {0}},
       Op::kVar,
       kF64},
      {{"packing masked", "splits"},
       On::kAll,
       {{2000, 320}, {0}},
       Op::kVar,
       kF64,
       true},
      {{"loop rank chunks", "splits"}, On::kAll, {{1'100'000}, {0}}, Op::kTopK},
  };
  return paths;
}

Case CaseFor(Op op, DType dtype, const Arrangement& arrangement,
             uint64_t seed) {
  TensorSpec spec(dtype, arrangement.shape);
  int64_t stride = SizeOf(dtype);
  for (int i = spec.rank() - 1; i >= 0; --i) {
    const int axis =
        arrangement.order.empty() ? i : static_cast<int>(arrangement.order[i]);
    spec.byte_strides[axis] = stride;
    stride *= spec.shape[axis] + (axis == arrangement.padded ? 2 : 0);
  }
  Case c = {{op, Axes::Exactly(arrangement.axes)}, Array(spec)};
  c.descriptor.k = std::min<int64_t>(c.reduced_extent(), 3);
  Random random(seed);
  c.origin = "seed " + std::to_string(seed) + ": " + FillRandomly(c.x, &random);
  return c;
}

std::string DescriptionOf(const Case& c) {
  return *ReducePlan::Create(c.descriptor, c.x.spec())->Describe();
}

TEST(Schedules, TakeTheirPathsAndMatchTheReference) {
  Backwards backwards;
  uint64_t seed = Seeds(1)[0] << 16;
  for (const auto* paths : {&SmallPaths(), &LargePaths()}) {
    for (const Path& path : *paths) {
      Case c = CaseFor(path.op, path.dtype, path.arrangement, ++seed);
      c.descriptor.skip_nan = path.skip_nan;
      EXPECT_TRUE(OnEveryEngine(c, [&](const Case& on_engine) -> std::string {
        if (on_engine.descriptor.backend == Backend::kEigen ||
            !ActiveTargetIsAmong(path.targets))
          return {};
        const std::string description = DescriptionOf(on_engine);
        for (const std::string& phrase : path.phrases) {
          if (description.find(phrase) == std::string::npos) {
            return std::string(phrase)
                .append(" is not in: ")
                .append(description);
          }
        }
        return {};
      }));
      EXPECT_TRUE(MatchesReference(c, {&backwards}));
    }
  }
}

TEST(Schedules, EigenIsTheDefaultWithoutATunedTarget) {
  const Case c = CaseFor(Op::kMax, DType::kFloat32, {{9, 700}, {1}}, 0);
  for (int i = NumSimdTargets() - 1; i >= 0; --i) {
    ASSERT_OK(SetSimdTarget(SimdTargetName(i)));
    EXPECT_EQ(DescriptionOf(c).find("kernel Eigen") != std::string::npos,
              ActiveTargetIsAmong(On::kGeneral))
        << ActiveSimdTarget();
  }
}

class Arrangements : public OpTest {};
INSTANTIATE_FOR_OPS(Arrangements, op.form != OpForm::kSelect);

TEST_P(Arrangements, EachMatchesTheReference) {
  const OpInfo& op = GetParam();
  Backwards backwards;
  uint64_t seed = Seeds(1)[0] << 16 | static_cast<uint64_t>(op.op) << 8;
  for (const Path& path : SmallPaths()) {
    if (op.form == OpForm::kTopK && path.arrangement.axes.size() > 1) continue;
    for (const DType dtype : {DType::kUInt8, DType::kInt16, DType::kInt64,
                              DType::kFloat32, DType::kFloat64}) {
      if (!Accepts(op, dtype)) continue;
      ASSERT_TRUE(MatchesReference(
          CaseFor(op.op, dtype, path.arrangement, ++seed), {&backwards}));
    }
  }
}

// Rows long enough to be ranked by chunks, with a shorter chunk at the end.
TEST(Schedules, TopKByChunks) {
  Backwards backwards;
  for (const DTypeInfo& type : kDTypes) {
    for (const uint64_t seed : Seeds(24)) {
      const int64_t length = seed % 12 == 0 ? 140'001 : 4003;
      Case c = CaseFor(Op::kTopK, type.dtype, {{2, length}, {1}}, seed);
      c.descriptor.k = seed % 3 == 0 ? 1 : 5;
      c.descriptor.largest = seed % 5 < 3;
      ASSERT_TRUE(MatchesReference(c, {&backwards}));
    }
  }
}

// A few winners have a shortcut, which gives up where many elements tie. Its
// last quad of vectors may overlap.
TEST(Schedules, TopKOfClassScores) {
  for (const DTypeInfo& type : kDTypes) {
    for (const uint64_t seed : Seeds(40)) {
      Random random(seed);
      const auto length = random.Pick<int64_t>({128, 129, 191, 1000, 2047});
      Case c = CaseFor(Op::kTopK, type.dtype,
                       {{1 + random.Below(19), length}, {1}, {}, 1}, seed);
      c.descriptor.k = 1 + random.Below(9);
      c.descriptor.largest = !random.OneIn(3);
      ASSERT_TRUE(MatchesReference(c));
    }
  }
}

}  // namespace
}  // namespace axisfold::test
