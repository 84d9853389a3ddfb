#include "axisfold/cast.h"

#include <gtest/gtest.h>

#include <array>

#include "tests/support/array.h"
#include "tests/support/random.h"

namespace axisfold::test {
namespace {

// Compares Cast with the reference's rounding, for each element of a list.
void ExpectCastsRoundOnce(const Array& from) {
  const Reals values = ValuesOf(from);
  for (const DTypeInfo& type : kDTypes) {
    const Array to(TensorSpec(type.dtype, from.shape()));
    VisitDType(from.dtype(), [&](auto source) {
      VisitDType(type.dtype, [&](auto target) {
        for (int64_t i = 0; i < from.num_elements(); ++i) {
          WriteElement(Cast<decltype(target)>(
                           ReadElement<decltype(source)>(from.data(), i)),
                       to.data(), i);
        }
      });
    });
    const Reals actual = ValuesOf(to);
    size_t i = 0;
    while (i < values.size() && Same(actual[i], RoundTo(type.dtype, values[i])))
      ++i;
    ASSERT_EQ(i, values.size())
        << std::hexfloat << NameOf(from.dtype()) << ' ' << values[i] << " gave "
        << type.name << ' ' << actual[i];
  }
}

TEST(Cast, EveryHalf) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const Array all(TensorSpec(dtype, {1 << 16}));
    for (int i = 0; i < 1 << 16; ++i) WriteElement<uint16_t>(i, all.data(), i);
    ExpectCastsRoundOnce(all);
  }
}

TEST(Cast, EveryFloat8) {
  for (const DType dtype : {DType::kFloat8E4M3Fn, DType::kFloat8E5M2}) {
    const Array all(TensorSpec(dtype, {256}));
    for (int i = 0; i < 256; ++i) WriteElement<uint8_t>(i, all.data(), i);
    ExpectCastsRoundOnce(all);
  }
}

// Rounding twice goes wrong just beside a tie.
TEST(Cast, TiesTheirNeighboursAndLimits) {
  Random random(1);
  Reals values = {0,      kNaN,   kInf, 0.5, 1.5,    2.5,
                  65'519, 65'520, 464,  465, 61'439, 61'440};
  for (const DTypeInfo& type : kDTypes) {
    for (const Real step : {-1.0, -0.5, 0.0, 0.5, 1.0}) {
      values.push_back(Highest(type.dtype) + step);
    }
  }
  for (int exponent = -152; exponent < 130; ++exponent) {
    for (const int digits : {3, 4, 8, 11, 24, 53}) {
      const Real tie =
          1 +
          std::ldexp(2.0L * random.Below(digits < 8 ? 4 : 100) + 1, -digits);
      for (const Real nudge : {0.0, 0x1p-23, 0x1p-52, 0x1p-62}) {
        values.push_back(std::ldexp(tie + nudge, exponent));
        values.push_back(std::ldexp(tie - nudge, exponent));
      }
    }
  }
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  for (const DTypeInfo& type : kDTypes)
    ExpectCastsRoundOnce({type.dtype, values});
}

TEST(Half, HasTheStandardEncodings) {
  EXPECT_EQ(Float16(1.0F).bits, 0x3C00);
  EXPECT_EQ(Float16(-0.0F).bits, 0x8000);
  EXPECT_EQ(static_cast<float>(BitsAs<Float16>(uint16_t{1})), 0x1p-24F);
  EXPECT_EQ(static_cast<float>(BitsAs<Float16>(uint16_t{0x7BFF})), 65'504);
  EXPECT_EQ(BFloat16(-2.0F).bits, 0xC000);
  const auto barely_nan = BitsAs<float>(0x7F800001);
  EXPECT_TRUE(std::isnan(static_cast<float>(Float16(barely_nan))));
  EXPECT_TRUE(std::isnan(static_cast<float>(BFloat16(barely_nan))));
}

TEST(Float8, HasTheStandardEncodings) {
  EXPECT_EQ(Float8E4M3Fn(1.0F).bits, 0x38);
  EXPECT_EQ(Float8E4M3Fn(-448.0F).bits, 0xFE);
  EXPECT_EQ(Float8E4M3Fn(HUGE_VALF).bits, 0x7F);
  EXPECT_EQ(Float8E4M3Fn(0x1p-9F).bits, 1);
  // The upper byte of a float16.
  for (int bits = 0; bits < 256; ++bits) {
    EXPECT_TRUE(Same(
        BitsAs<Float8E5M2>(static_cast<uint8_t>(bits)),
        static_cast<float>(BitsAs<Float16>(static_cast<uint16_t>(bits << 8)))));
  }
}

TEST(DTypes, AVisitorThatKnowsOnlyHalvesAndNumbersReadsFloat8) {
  const Float8E5M2 element(1.5F);
  const double value = VisitDType(DType::kFloat8E5M2, [&](auto zero) -> double {
    using T = decltype(zero);
    if constexpr (kIsHalf<T>) {
      return static_cast<float>(zero);
    } else {
      return zero + ReadElement<T>(std::array<Float8E5M2, 8>{element}.data());
    }
  });
  EXPECT_EQ(value, 1.5);
}

TEST(DTypes, NamesSizesAndCppTypesAgree) {
  for (const DTypeInfo& type : kDTypes) {
    EXPECT_EQ(FindDType(type.name), type.dtype);
    EXPECT_EQ(VisitDType(type.dtype, [](auto zero) { return sizeof(zero); }),
              type.size);
    EXPECT_EQ(VisitDType(type.dtype,
                         [](auto zero) { return kDTypeOf<decltype(zero)>; }),
              type.dtype);
  }
  EXPECT_EQ(FindDType("complex64"), std::nullopt);
}

}  // namespace
}  // namespace axisfold::test
