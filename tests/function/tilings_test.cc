// A layout for each way of cutting tiles that random cases seldom meet.

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/random_case.h"
#include "tests/support/random_values.h"

namespace axisfold::test {
namespace {

struct Tiling {
  const char* name;
  Dims shape;
  Dims axes;
  Dims order = {};  // The axes as they lie in memory, if not in C order.
  int padded = -1;  // An axis that has a gap after it.
};

const std::vector<Tiling>& Tilings() {
  static const std::vector<Tiling> tilings = {
      {"extent of one", {37, 1, 130}, {1}, {}, 2},
      {"records in planes", {5, 70, 3}, {2}, {}, 1},
      {"records with gaps", {75, 7}, {1}, {}, 1},
      {"long records", {75, 29}, {1}},
      {"listed rows", {40, 15, 70}, {2}, {}, 1},
      {"listed rows in parts", {5, 3, 2, 140}, {1, 3}},
      {"rows side by side", {9, 3300}, {1}},
      {"planes", {300, 3, 67}, {1}},
      {"full tiles of planes", {130, 4, 33}, {1}},
      {"planes within lines", {30, 4, 67}, {0}, {}, 2},
      {"planes as one", {9, 66, 5}, {0}, {0, 2, 1}},
      {"listed lines", {30, 2, 9, 70}, {0, 2}},
      {"rows as columns", {6, 3, 23, 9, 8}, {0, 2, 4}},
      {"rows as columns, in strips", {1500, 3, 4}, {0, 2}},
      {"rows as columns, one result", {600, 33}, {0, 1}, {}, 1},
      {"rows as columns, in blocks", {14, 600, 5}, {0, 2}},
      {"transposed columns", {2, 19, 1100}, {0}, {0, 2, 1}},
      {"narrowed columns", {1100, 19, 2}, {2}, {2, 1, 0}},
      {"narrowed records", {2, 1100, 19}, {0}, {2, 1, 0}},
      {"narrowed blocks", {3, 400, 18, 2}, {3}, {3, 2, 1, 0}},
      {"transposed rows", {1200, 19}, {0}, {1, 0}},
      {"long narrow columns", {700, 70}, {0}},
      {"bands in planes", {3, 141, 50}, {1}},
      {"bands of listed lines", {9, 2, 11, 40}, {0, 2}},
      {"the widest band", {70, 384}, {0}},
      {"lines two at a time", {23, 2100}, {0}},
      {"rows of runs, in batches", {37, 600}, {1}},
  };
  return tilings;
}

Case CaseFor(const OpInfo& op, DType dtype, const Tiling& tiling,
             uint64_t seed) {
  TensorSpec spec(dtype, tiling.shape);
  int64_t stride = SizeOf(dtype);
  for (int i = spec.rank() - 1; i >= 0; --i) {
    const int axis =
        tiling.order.empty() ? i : static_cast<int>(tiling.order[i]);
    spec.byte_strides[axis] = stride;
    stride *= spec.shape[axis] + (axis == tiling.padded ? 2 : 0);
  }
  Case c = {{op.op, Axes::Exactly(tiling.axes)}, Array(spec)};
  c.descriptor.k = std::min<int64_t>(c.reduced_extent(), 3);
  Random random(seed);
  c.origin = std::string(tiling.name) + ", seed " + std::to_string(seed) +
             ": " + FillRandomly(op, c.x, &random);
  return c;
}

class Tiles : public OpTest {};
INSTANTIATE_FOR_OPS(Tiles, op.form != OpForm::kSelect);

TEST_P(Tiles, EachTilingMatchesTheReference) {
  const OpInfo& op = GetParam();
  Backwards backwards;
  uint64_t seed = Seeds(1)[0] << 16 | static_cast<uint64_t>(op.op) << 8;
  for (const Tiling& tiling : Tilings()) {
    if (op.form == OpForm::kTopK && tiling.axes.size() > 1) continue;
    for (const DType dtype :
         {DType::kUInt8, DType::kInt16, DType::kFloat32, DType::kFloat64}) {
      if (!Accepts(op, dtype)) continue;
      ASSERT_TRUE(
          MatchesReference(CaseFor(op, dtype, tiling, ++seed), {&backwards}));
    }
  }
}

TEST(LargeTiles, WideColumnsTakeTurns) {
  Backwards backwards;
  for (const ReduceOp op :
       {ReduceOp::kMean, ReduceOp::kArgMax, ReduceOp::kVar}) {
    const Tiling tiling = {"blocks in turn", {300, 7001}, {0}};
    ASSERT_TRUE(MatchesReference(
        CaseFor(InfoOf(op), DType::kFloat64, tiling, Seeds(1)[0]),
        {&backwards}));
  }
}

// Inputs that fit no cache take other loops along their rows.
TEST(LargeTiles, LongRowsFromMemory) {
  Backwards backwards;
  for (const Tiling& tiling : {Tiling{"side by side", {1703, 1001}, {1}},
                               Tiling{"in parts", {3, 600'001}, {1}}}) {
    for (const ReduceOp op : {ReduceOp::kSum, ReduceOp::kMinMax}) {
      ASSERT_TRUE(MatchesReference(
          CaseFor(InfoOf(op), DType::kFloat64, tiling, Seeds(1)[0]),
          {&backwards}));
    }
  }
}

// Rows long enough to be ranked by chunks, with a shorter chunk at the end.
TEST(LargeTiles, TopKByChunks) {
  Backwards backwards;
  for (const DTypeInfo& type : kDTypes) {
    for (const uint64_t seed : Seeds(24)) {
      const int64_t length = seed % 12 == 0 ? 140'001 : 4003;
      Case c = CaseFor(InfoOf(ReduceOp::kTopK), type.dtype,
                       {"chunks", {2, length}, {1}}, seed);
      c.descriptor.k = seed % 3 == 0 ? 1 : 5;
      c.descriptor.largest = seed % 5 < 3;
      ASSERT_TRUE(MatchesReference(c, {&backwards}));
    }
  }
}

// A few winners have a shortcut, which gives up where many elements tie. Its
// last quad of vectors may overlap.
TEST(LargeTiles, TopKOfClassScores) {
  for (const DTypeInfo& type : kDTypes) {
    for (const uint64_t seed : Seeds(40)) {
      Random random(seed);
      const auto length = random.Pick<int64_t>({128, 129, 191, 1000, 2047});
      Case c =
          CaseFor(InfoOf(ReduceOp::kTopK), type.dtype,
                  {"scores", {1 + random.Below(19), length}, {1}, {}, 1}, seed);
      c.descriptor.k = 1 + random.Below(9);
      c.descriptor.largest = !random.OneIn(3);
      ASSERT_TRUE(MatchesReference(c));
    }
  }
}

}  // namespace
}  // namespace axisfold::test
