#include "axisfold/accumulator.h"

#include <fstream>

#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/expected.h"
#include "tests/support/random_case.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;
constexpr DType kF32 = DType::kFloat32;

// Of one batch that holds `x`.
Accumulator Having(const ReduceDescriptor& descriptor, const TensorView& x) {
  StatusOr<Accumulator> accumulator = Accumulator::Create(descriptor);
  EXPECT_OK(accumulator->Update(x));
  return *std::move(accumulator);
}

Reals Finished(const Accumulator& accumulator) {
  Tensor out;
  EXPECT_OK(accumulator.Finish(&out));
  return ValuesOf(out);
}

Status UpdateWithPart(const Case& c, int axis, const Slice& part,
                      Accumulator* accumulator) {
  if (axis == c.x.rank()) {
    return part.stop ? Status() : accumulator->Update(c.x, c.mask());
  }
  TensorView mask = c.where.value_or(Array());
  const int mask_axis = axis - c.x.rank() + mask.rank();
  if (mask_axis >= 0 && mask.shape()[mask_axis] != 1) {
    mask = *mask.Sliced(mask_axis, part);
  }
  Backwards executor;
  return accumulator->Update(*c.x.Sliced(axis, part), c.where ? &mask : nullptr,
                             &executor);
}

// Cuts a reduced axis into batches, one of them empty, for two accumulators.
// One is saved and restored, and then merged into the other.
Status ReduceInBatches(const Case& c, Tensor* first, Tensor* second) {
  int axis = 0;
  while (axis < c.x.rank() && !c.reduces(axis)) ++axis;
  const int64_t third = axis < c.x.rank() ? c.x.shape()[axis] / 3 : 0;
  auto here = Accumulator::Create(c.descriptor);
  auto there = Accumulator::Create(c.descriptor);
  AXISFOLD_RETURN_IF_ERROR(here.status());
  AXISFOLD_RETURN_IF_ERROR(UpdateWithPart(c, axis, {0, 0}, &*here));
  AXISFOLD_RETURN_IF_ERROR(UpdateWithPart(c, axis, {0, third}, &*here));
  AXISFOLD_RETURN_IF_ERROR(
      UpdateWithPart(c, axis, {third, 2 * third}, &*there));
  AXISFOLD_RETURN_IF_ERROR(UpdateWithPart(c, axis, {2 * third}, &*there));
  const StatusOr<std::string> saved = there->Serialize();
  AXISFOLD_RETURN_IF_ERROR(saved.status());
  const auto restored = Accumulator::Deserialize(*saved);
  AXISFOLD_RETURN_IF_ERROR(restored.status());
  AXISFOLD_RETURN_IF_ERROR(here->Merge(*restored));
  const bool two = InfoOf(c.descriptor.op).num_results() == 2;
  return here->Finish(first, two ? Output(second) : Output());
}

class Batches : public OpTest {};
INSTANTIATE_FOR_OPS(Batches, op.has(kAccumulates));

TEST_P(Batches, MatchTheReferenceOnTheWhole) {
  for (const DTypeInfo& type : kDTypes) {
    for (const uint64_t seed : Seeds(8)) {
      const Case whole = RandomCase(GetParam(), type.dtype, seed, Size::kSmall);
      const Expected expected = Expect(whole);
      ASSERT_TRUE(OnEveryEngine(whole, [&](const Case& c) -> std::string {
        Tensor first;
        Tensor second;
        const Status status = ReduceInBatches(c, &first, &second);
        if (c.descriptor.backend == Backend::kEigen) {
          return status.code() == StatusCode::kUnsupported ? "" : "not refused";
        }
        return status.ok() ? Mismatch(expected, first, second)
                           : status.message();
      }));
    }
  }
}

TEST(Accumulator, KeepsTheBoundsOverManyBatches) {
  constexpr int kBatches = 20'000;
  for (const DType dtype : {kF32, DType::kFloat64}) {
    Reals values(2 * kBatches, 1e5 + 0.1);
    for (size_t i = 0; i < values.size(); i += 3) values[i] += 2;
    const Array all(dtype, {kBatches, 2}, values);
    for (const Op op : {Op::kSum, Op::kVar}) {
      Accumulator accumulator = Having({op}, *all.Indexed(0, 0));
      for (int i = 1; i < kBatches; ++i) {
        ASSERT_TRUE(accumulator.Update(*all.Indexed(0, i)).ok());
      }
      EXPECT_EQ(
          Mismatch(Expect({{op}, all}).elements[0], Finished(accumulator)), "")
          << NameOf(op) << ' ' << NameOf(dtype);
    }
  }
}

TEST(Accumulator, NothingOverflowsOrVanishesBetweenBatches) {
  for (const Reals& values :
       {Reals{1e308, 1e308, -1e308, 1e-300, 3e-300},
        Reals{0, 1e-200, -3e-200, 0}, Reals{1e-200, 1, 1e200, -1e-100}}) {
    const Array all(DType::kFloat64, values);
    for (const Op op : {Op::kSum, Op::kMean, Op::kStd, Op::kProd}) {
      Accumulator accumulator = Having({op}, *all.Indexed(0, 0));
      for (int i = 1; i < all.shape()[0]; ++i) {
        accumulator = *Accumulator::Deserialize(*accumulator.Serialize());
        ASSERT_OK(accumulator.Update(*all.Indexed(0, i)));
      }
      EXPECT_EQ(
          Mismatch(Expect({{op}, all}).elements[0], Finished(accumulator)), "")
          << Describe({{op}, all});
    }
  }
}

// What version 1 saved after one float64: the fields and then the count, behind
// a header that has not changed.
Accumulator FromVersion1(Op op, const std::vector<double>& fields) {
  const std::string today =
      *Having({op}, Array(DType::kFloat64, Reals{1})).Serialize();
  const size_t header = today.size() - (fields.size() + 2) * 8;
  std::string saved = today.substr(0, header);
  saved[8] = 1;
  saved.append(reinterpret_cast<const char*>(fields.data()), fields.size() * 8);
  return *Accumulator::Deserialize(saved + today.substr(today.size() - 8));
}

TEST(Accumulator, StatesOfVersion1GainTheWiderRange) {
  const auto after = [](Accumulator accumulator, const Reals& more) {
    EXPECT_OK(accumulator.Update(Array(DType::kFloat64, more)));
    return Finished(accumulator)[0];
  };
  EXPECT_EQ(after(FromVersion1(Op::kMean, {0x1p1023, 0}), {0x1p1023}),
            0x1p1023);
  EXPECT_EQ(after(FromVersion1(Op::kProd, {0x1p1000}), {0x1p1000, 0x1p-1000}),
            0x1p1000);
  EXPECT_EQ(after(FromVersion1(Op::kStd, {1, 0x1p900, 0, 0, 0}), {-0x1p900}),
            0x1p900);
  EXPECT_EQ(after(FromVersion1(Op::kStd, {1, 0, 0, 0, 0}), {0x1p-900}),
            0x1p-901);
}

TEST(Accumulator, IsForTheOpsThatTheTableMarks) {
  for (const OpInfo& op : kOps) {
    EXPECT_EQ(Accumulator::Create({op.op}).ok(), op.has(kAccumulates))
        << op.name;
  }
}

TEST(Accumulator, GoesOnAfterFinishingAndMergesWithItself) {
  const Array x(kF32, {1, 2});
  Accumulator sum = Having({Op::kSum}, x);
  EXPECT_EQ(Finished(sum), Reals{3});
  ASSERT_OK(sum.Update(x));
  ASSERT_OK(sum.Merge(sum));
  EXPECT_EQ(Finished(sum), Reals{12});
}

TEST(Accumulator, AFreshOneMergesButCannotFinish) {
  auto fresh = Accumulator::Create({Op::kSum});
  Accumulator used = Having({Op::kSum}, Array(kF32, {1, 2}));
  Tensor out;
  EXPECT_FALSE(fresh->Finish(&out).ok());
  ASSERT_OK(used.Merge(*Accumulator::Deserialize(*fresh->Serialize())));
  ASSERT_OK(fresh->Merge(used));
  EXPECT_EQ(Finished(*fresh), Reals{3});
  EXPECT_FALSE(Having({Op::kMax}, Array(kF32, Reals())).Finish(&out).ok());
}

TEST(Accumulator, AFailedCallChangesNothing) {
  const ReduceDescriptor columns{Op::kSum, {0}};
  const Array x(kF32, {1, 2}, {1, 2});
  const Array wider(kF32, {1, 3}, {1, 2, 3});
  const Array integers(DType::kInt32, {1, 2}, {1, 2});
  Accumulator sum = Having(columns, x);
  EXPECT_FALSE(sum.Update(wider).ok());
  EXPECT_FALSE(sum.Update(integers).ok());
  EXPECT_FALSE(sum.Merge(Having(columns, wider)).ok());
  EXPECT_FALSE(sum.Merge(Having(columns, integers)).ok());
  EXPECT_FALSE(sum.Merge(Having({Op::kMean, {0}}, x)).ok());
  EXPECT_EQ(Finished(sum), (Reals{1, 2}));
}

TEST(Accumulator, RefusesAStateOfAnyOtherLength) {
  const std::string saved =
      *Having({Op::kVar, {0}}, Array(kF32, {2, 2}, {1, 2, 3, 5})).Serialize();
  for (size_t size = 0; size <= saved.size() + 1; ++size) {
    const Status status =
        Accumulator::Deserialize((saved + 'x').substr(0, size)).status();
    EXPECT_EQ(status.code(),
              size == saved.size() ? StatusCode::kOk : StatusCode::kInvalidData)
        << size;
  }
}

// Each line has an op, a type, and in hexadecimal the state that version 1
// saved after the first three rows below. Every later version must go on from
// it.
TEST(Accumulator, GoesOnFromStatesThatWereSavedBefore) {
  std::ifstream file(AXISFOLD_TESTS_DIR "/function/saved_accumulators.txt");
  int count = 0;
  for (std::string op, dtype, hex; file >> op >> dtype >> hex; ++count) {
    std::string bytes;
    for (size_t i = 0; i < hex.size(); i += 2) {
      bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    const Case c = {{*FindOp(op), {0}},
                    {*FindDType(dtype), {4, 2}, {3, -7, 100, 0, -5, 2, 1, 1}}};
    auto accumulator = Accumulator::Deserialize(bytes);
    ASSERT_OK(accumulator.status()) << Describe(c);
    ASSERT_OK(accumulator->Update(*c.x.Sliced(0, {3})));
    const Expected expected = Expect(c);
    Tensor first;
    Tensor second;
    ASSERT_OK(accumulator->Finish(
        &first, expected.specs.count == 2 ? &second : Output()));
    EXPECT_EQ(Mismatch(expected, first, second), "") << Describe(c);
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace axisfold::test
