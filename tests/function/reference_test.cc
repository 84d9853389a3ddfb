// Every op, type, back end and SIMD target against the reference.

#include <algorithm>

#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/random.h"
#include "tests/support/random_case.h"

namespace axisfold::test {
namespace {

class Reference : public OpTest {
 protected:
  static std::vector<DType> Types() {
    std::vector<DType> types;
    for (const DTypeInfo& info : kDTypes) {
      if (Accepts(GetParam(), info.dtype)) types.push_back(info.dtype);
    }
    return types;
  }

  static ReduceDescriptor Descriptor(int64_t length) {
    ReduceDescriptor descriptor{GetParam().op};
    descriptor.k = std::min<int64_t>(length, 3);
    descriptor.threshold = 1;
    return descriptor;
  }
};
INSTANTIATE_FOR_OPS(Reference, true);

class Arithmetic : public Reference {};
INSTANTIATE_FOR_OPS(Arithmetic, !op.has_index() && !op.has(kNeedsElement));

class Reduction : public Reference {};
INSTANTIATE_FOR_OPS(Reduction, op.form == OpForm::kReduce);

class Search : public Reference {};
INSTANTIATE_FOR_OPS(Search, op.has_index());

class Truth : public Reference {};
INSTANTIATE_FOR_OPS(Truth, op.results[0].rule == ResultRule::kTruth);

class Exponential : public Reference {};
INSTANTIATE_FOR_OPS(Exponential, op.op == ReduceOp::kSoftmax ||
                                     op.op == ReduceOp::kLogSoftmax ||
                                     op.op == ReduceOp::kLogSumExp);

TEST_P(Reference, RandomCases) {
  Backwards backwards;
  for (const DType dtype : Types()) {
    for (const uint64_t seed : Seeds(IsFloat(dtype) ? 40 : 16)) {
      ASSERT_TRUE(
          MatchesReference(RandomCase(GetParam(), dtype, seed), {&backwards}));
    }
  }
}

// Row i holds the needle at position i, and in some rows it ties with the last
// element.
TEST_P(Reference, NeedleAtEveryPosition) {
  for (const DType dtype : Types()) {
    const Reals needles = IsFloat(dtype)
                              ? Reals{kNaN, kInf, -kInf, 0, 3}
                              : Reals{Highest(dtype), Lowest(dtype), 0};
    for (const int length : {1, 2, 3, 4, 7, 13, 21, 33, 70, 83}) {
      std::vector<Reals> rows;
      for (const Real needle : needles) {
        for (int i = 0; i < length; ++i) {
          Reals& row = rows.emplace_back(length, 1);
          row[i] = needle;
          if (rows.size() % 4 == 0) row.back() = needle;
        }
      }
      ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(length), dtype, rows));
    }
  }
}

// Long rows are searched by groups of vectors, of which the last overlaps.
TEST_P(Search, NeedleAnywhereInALongRow) {
  for (const DType dtype :
       {DType::kUInt8, DType::kBFloat16, DType::kFloat32, DType::kInt64}) {
    for (const int length : {255, 256, 333, 1300}) {
      std::vector<Reals> rows;
      for (int i = 0; i < length; i += length < 1000 ? 3 : 31) {
        Reals& row = rows.emplace_back(length, 2);
        row[i] = rows.size() % 2 == 0 ? 1 : 3;
        if (rows.size() % 7 == 0)
          row[i] = IsFloat(dtype) ? kNaN : Highest(dtype);
        if (rows.size() % 3 == 0) row.back() = row[i];
      }
      ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(length), dtype, rows));
    }
  }
}

// The search notices a NaN by adding the row up, which these would upset too.
TEST_P(Search, SumsThatAreNanAreNoNan) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    std::vector<Reals> rows;
    for (const Real huge : {kInf, Highest(dtype)}) {
      Reals& row = rows.emplace_back(1500, 1);
      for (int i = 0; i < 128; ++i) {
        row[300 + i] = huge;
        row[700 + i] = -huge;
      }
      rows.push_back(rows.back());
      rows.back()[1499] = kNaN;
    }
    ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(1500), dtype, rows));
  }
}

// `all` and `any` search long rows by groups too, and very long ones by
// quarters.
TEST_P(Truth, OneElementDecidesALongRow) {
  const Real usual = GetParam().op == ReduceOp::kAll ? 1 : 0;
  for (const DType dtype : {DType::kBool, DType::kFloat64}) {
    for (const int length : {4099, 41'003}) {
      std::vector<Reals> rows = {Reals(length, usual)};
      for (int quarter = 0; quarter <= 4; ++quarter) {
        for (const int shift : {-1, 0, 2}) {
          const int at =
              std::clamp(length / 4 * quarter + shift, 0, length - 1);
          rows.emplace_back(length, usual)[at] = 1 - usual;
        }
      }
      ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(length), dtype, rows));
    }
  }
}

// A kernel that redoes a whole vector with care, because one lane needs it,
// changes the bits of the others.
TEST_P(Reference, EqualRowsIgnoreTheirNeighbours) {
  Random random(1);
  for (const DType dtype :
       {DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    for (const int length : {2, 3, 13, 50, 333, 900}) {
      Reals probe(length);
      for (Real& value : probe) value = 1 + random.Signed() / 3;
      std::vector<Reals> rows(41, probe);
      size_t at = 17;
      for (const Real hostile : {kNaN, kInf, -kInf, 3e38L, 1e-30L, 0.0L}) {
        rows[at].assign(length, hostile);
        rows[at + 1][length / 2] = hostile;
        at += 3;
      }
      ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(length), dtype, rows));
    }
  }
}

// Random data hides rounding errors, because they cancel.
TEST_P(Arithmetic, ErrorsDoNotGrowWithLength) {
  Random random(2);
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const Real half_ulp = dtype == DType::kFloat32 ? 0x1p-24 : 0x1p-53;
    for (const int length :
         {15, 19, 52, 64, 88, 100, 400, 1000, 1023, 1423, 40'000}) {
      std::vector<Reals> rows = {Reals(length, 0.1), Reals(length, half_ulp),
                                 Reals(length, std::sqrt(half_ulp)),
                                 Reals(length, std::log(half_ulp)),
                                 Reals(length)};
      rows[1][0] = 1;
      rows[2][0] = 1;
      rows[3][0] = 0;
      for (Real& value : rows[4]) value = 1e5 + std::sqrt(3) * random.Signed();
      // A variance that is shifted by the first element needs it to be typical.
      rows.push_back(rows[4]);
      rows.back()[0] = 0;
      ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(length), dtype, rows));
    }
  }
}

// Every entry of the table, down to results that vanish. Each row has another
// peak, since one loop works on three rows at once.
TEST_P(Exponential, EveryDistanceFromThePeak) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const Real farthest = dtype == DType::kFloat32 ? 110 : 760;
    for (const int length : {40, 80, 81, 96, 97, 401, 2048, 4096, 4097}) {
      std::vector<Reals> rows;
      for (const Real range : {0.75L, 9.0L, farthest}) {
        for (const Real peak : {0, -300, 40}) {
          Reals& row = rows.emplace_back(length);
          for (int i = 0; i < length; ++i) row[i] = peak - range * i / length;
          std::rotate(row.begin(), row.begin() + rows.size(), row.end());
        }
      }
      ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(length), dtype, rows));
    }
  }
}

// A long row's first elements stand in for its peak, unless they are too far
// from it.
TEST_P(Exponential, RowStartsFarFromItsPeak) {
  Random random(3);
  std::vector<Reals> rows;
  for (const Real level : {0.0L, -100.0L, 8100.0L, -9000.0L, 1e30L}) {
    for (const Real start : {-kInf, -1e9L, -95.0L, -51.0L, -49.0L, 60.0L}) {
      Reals& row = rows.emplace_back(1029);
      for (Real& value : row) value = level + random.Signed();
      std::fill_n(row.begin(), 16, level + start);
      row[500] = -kInf;
    }
  }
  for (const Real special : {kNaN, -kNaN, kInf, 3e38L}) {
    for (const int at : {0, 7, 21, 1028})
      rows.emplace_back(1029, 1)[at] = special;
  }
  ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(1029), DType::kFloat32, rows));
}

// Narrow lanes must be flushed before they wrap.
TEST_P(Reduction, LongRunsOfExtremeIntegers) {
  for (const DType dtype : {DType::kBool, DType::kInt8, DType::kUInt8,
                            DType::kInt16, DType::kUInt16}) {
    const Real extreme = Lowest(dtype) < 0 ? Lowest(dtype) : Highest(dtype);
    Reals row(80'000, extreme);
    row.back() = 0;
    ASSERT_TRUE(MatchesInEveryLoopShape(Descriptor(1), dtype, {row}));
  }
}

}  // namespace
}  // namespace axisfold::test
