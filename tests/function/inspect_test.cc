// The functions of inspect.h against plain loops, on seeded views.

#include "axisfold/inspect.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "axisfold/simd_target.h"
#include "axisfold/thread_pool.h"

namespace axisfold {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Values in a random layout: unaligned, with axes permuted, spread or reversed.
class Scattered {
 public:
  Scattered(DType dtype, const Dims& shape, const std::vector<double>& wanted,
            std::mt19937& random) {
    std::vector<int> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    TensorSpec spec(dtype, shape);
    int64_t span = SizeOf(dtype);
    int64_t origin = 1;
    for (const int axis : order) {
      if (random() % 5 == 0) span *= 2;
      const bool reversed = random() % 4 == 0;
      spec.byte_strides[axis] = reversed ? -span : span;
      if (reversed) origin += span * (shape[axis] - 1);
      span *= shape[axis];
    }
    memory_.resize(span + 1);
    view = {&memory_[origin], spec};

    for (int64_t i = 0; i < spec.num_elements(); ++i) {
      int64_t offset = origin;
      for (int64_t axis = shape.size() - 1, rest = i; axis >= 0; --axis) {
        offset += rest % shape[axis] * spec.byte_strides[axis];
        rest /= shape[axis];
      }
      values.push_back(VisitDType(dtype, [&](auto zero) {
        const auto element = Cast<decltype(zero)>(wanted[i]);
        WriteElement(element, &memory_[offset]);
        return Cast<double>(element);
      }));
    }
  }

  TensorView view;
  std::vector<double> values;  // As stored, in C order.

 private:
  std::vector<char> memory_;
};

// Few distinct values, so that ties and zeros abound.
std::vector<double> RandomValues(int64_t count, std::mt19937& random) {
  const unsigned rarity = 3U << random() % 14;
  std::vector<double> values(count);
  for (double& value : values) {
    value = static_cast<int>(random() % 41) * 0.75 - 9;
  }
  for (double& value : values) {
    const double specials[] = {kNaN, kInf, -kInf};
    if (random() % rarity == 0) value = specials[random() % 3];
  }
  return values;
}

template <typename Check>
void ForEachCase(const Check& check) {
  const Dims shapes[] = {{},         {7},          {3, 1, 5},
                         {130, 101}, {3, 2, 2500}, {9, 5, 70, 6}};
  std::mt19937 random(6);
  for (int target = NumSimdTargets() - 1; target >= 0; --target) {
    ASSERT_TRUE(SetSimdTarget(SimdTargetName(target)).ok());
    for (const DTypeInfo& type : kDTypes) {
      for (const Dims& shape : shapes) {
        SCOPED_TRACE(testing::Message()
                     << ActiveSimdTarget() << ", " << type.name << ", shape "
                     << &shape - shapes);
        const auto count = TensorSpec(type.dtype, shape).num_elements();
        std::vector<double> values = RandomValues(count, random);
        // Saturated 64-bit integers would not survive the oracle's doubles.
        for (double& value : values) {
          if (!IsFloat(type.dtype) && !std::isfinite(value)) value = 100;
        }
        check(Scattered(type.dtype, shape, values, random), random);
      }
    }
  }
}

template <typename Predicate>
std::pair<int64_t, int64_t> CountAndFirst(size_t size, const Predicate& holds) {
  std::pair<int64_t, int64_t> found{0, -1};
  for (size_t i = 0; i < size; ++i) {
    if (holds(i) && found.first++ == 0) found.second = i;
  }
  return found;
}

void ExpectNear(double got, double expected, double bound) {
  EXPECT_TRUE(std::isnan(expected) ? std::isnan(got)
                                   : std::abs(got - expected) <= bound)
      << got << " is not " << expected;
}

TEST(InspectTest, SummaryMatchesAPlainLoop) {
  ForEachCase([](const Scattered& x, std::mt19937&) {
    const std::vector<double>& v = x.values;
    const StatusOr<Summary> got = Summarize(x.view);
    ASSERT_TRUE(got.ok()) << got.status().message();
    EXPECT_EQ(std::pair(got->nan_count, got->first_nan),
              CountAndFirst(v.size(), [&](int i) { return std::isnan(v[i]); }));
    EXPECT_EQ(std::pair(got->inf_count, got->first_inf),
              CountAndFirst(v.size(), [&](int i) { return std::isinf(v[i]); }));
    EXPECT_EQ(got->zero_count, std::count(v.begin(), v.end(), 0));

    double count = 0, sum = 0, squares = 0, min = kNaN, max = kNaN;
    for (const double value : v) {
      if (!std::isfinite(value)) continue;
      ++count;
      sum += value;  // Exact, for these values.
      squares += value * value;
      min = std::fmin(min, value);
      max = std::fmax(max, value);
    }
    const double std = std::sqrt(squares * count - sum * sum) / count;
    EXPECT_EQ(got->finite_count, count);
    ExpectNear(ToDouble(got->min), min, 0);
    ExpectNear(ToDouble(got->max), max, 0);
    ExpectNear(got->mean, sum / count, 0x1p-20 * 9);
    ExpectNear(got->std, std, 0x1p-19 * std);
  });
}

TEST(InspectTest, HistogramMatchesAPlainLoop) {
  ForEachCase([](const Scattered& x, std::mt19937&) {
    std::vector<int64_t> counts(6);
    for (const double value : x.values) {
      if (value >= -3 && value <= 15) ++counts[std::min<int>(value / 3 + 1, 5)];
    }
    const StatusOr<Histogram> got = ComputeHistogram(x.view, -3, 15, 6);
    ASSERT_TRUE(got.ok());
    EXPECT_EQ(got->counts, counts);
  });
}

void ExpectLargest(const LargestError& got, const std::vector<double>& errors) {
  const auto largest = std::max_element(errors.begin(), errors.end());
  EXPECT_EQ(got.value, *largest);
  EXPECT_EQ(got.position, *largest > 0 ? largest - errors.begin() : -1);
}

double Percentile99(std::vector<double> errors) {
  if (errors.empty()) return kNaN;
  std::sort(errors.begin(), errors.end());
  const double place = 0.99 * (errors.size() - 1);
  const double lower = errors[std::floor(place)];
  return lower +
         (place - std::floor(place)) * (errors[std::ceil(place)] - lower);
}

// Of any integer type and layout, and repeated along some axes.
struct RandomMask {
  RandomMask(const Dims& shape, std::mt19937& random)
      : own(OwnShape(shape, random)),
        stored(kDTypes[random() % 9].dtype, own, Values(own.product(), random),
               random) {
    for (int64_t position = 0; position < shape.product(); ++position) {
      const Dims indices = Unravel(position, shape);
      int64_t at = 0;
      for (int i = 0; i < own.size(); ++i) {
        at = at * own[i] + indices[shape.size() - own.size() + i] % own[i];
      }
      wanted.push_back(stored.values[at] != 0);
    }
  }

  static Dims OwnShape(const Dims& shape, std::mt19937& random) {
    Dims own;
    for (int i = random() % 2; i < shape.size(); ++i) {
      own.push_back(random() % 3 == 0 ? 1 : shape[i]);
    }
    return own;
  }
  static std::vector<double> Values(int64_t count, std::mt19937& random) {
    std::vector<double> values(count);
    for (double& value : values) value = random() % 3 * 128;
    return values;
  }

  Dims own;
  Scattered stored;
  std::vector<bool> wanted;  // By position in the whole shape.
};

TEST(InspectTest, ComparisonMatchesAPlainLoop) {
  ForEachCase([](const Scattered& x, std::mt19937& random) {
    const std::vector<double>& a = x.values;
    const DType dtype = kDTypes[random() % kNumDTypes].dtype;
    std::vector<double> changed = RandomValues(a.size(), random);
    for (size_t i = 0; i < a.size(); ++i) {
      if (random() % 50 != 0) changed[i] = a[i];
      if (!IsFloat(dtype) && !std::isfinite(changed[i])) changed[i] = 0;
    }
    const Scattered reference(dtype, x.view.shape(), changed, random);
    const std::vector<double>& b = reference.values;
    RandomMask mask(x.view.shape(), random);
    CompareOptions options{&mask.stored.view};
    if (random() % 2 == 0) {
      options.where = nullptr;
      mask.wanted.assign(a.size(), true);
    }
    const StatusOr<Comparison> got =
        Compare(x.view, reference.view, {1, 0.25}, nullptr, options);
    ASSERT_TRUE(got.ok());

    const double rtol = IsFloat(dtype) || IsFloat(x.view.dtype()) ? 0.25 : 0;
    const auto finite = [&](int i) {
      return mask.wanted[i] && std::isfinite(a[i] - b[i]);
    };
    const auto differs = [&](int i) {
      if (!mask.wanted[i]) return false;
      if (finite(i)) return std::abs(a[i] - b[i]) > 1 + rtol * std::abs(b[i]);
      return a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]));
    };
    EXPECT_EQ(std::pair(got->mismatch_count, got->first_mismatch),
              CountAndFirst(a.size(), differs));

    std::vector<double> absolute(a.size()), relative(a.size()), counted;
    double count = 0, nonfinite = 0, ee = 0, aa = 0, bb = 0, ab = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      nonfinite += !finite(i) && differs(i) ? 1 : 0;
      if (!finite(i)) continue;
      absolute[i] = std::abs(a[i] - b[i]);
      if (b[i] != 0) relative[i] = absolute[i] / std::abs(b[i]);
      ++count;
      counted.push_back(absolute[i]);
      ee += absolute[i] * absolute[i];
      aa += a[i] * a[i];
      bb += b[i] * b[i];
      ab += a[i] * b[i];
    }
    EXPECT_EQ(got->nonfinite_mismatch_count, nonfinite);
    ExpectLargest(got->absolute, absolute);
    ExpectLargest(got->relative, relative);
    ExpectNear(got->rmse, std::sqrt(ee / count), 1e-13);
    ExpectNear(got->cosine, ab / std::sqrt(aa * bb), 1e-14);
    EXPECT_EQ(got->finite_count, count);
    ExpectNear(got->mean_absolute,
               std::accumulate(counted.begin(), counted.end(), 0.0) / count,
               1e-13);
    ExpectNear(got->p99_absolute, Percentile99(counted), 0);
    if (ee > 0 && bb > 0) {
      ExpectNear(got->sqnr_db, 10 * std::log10(bb / ee), 1e-11);
    }

    const size_t first = a.size() / 3;
    std::vector<double> errors(a.size() - first);
    ASSERT_TRUE(ComputeErrors(x.view, reference.view, first, errors.size(),
                              errors.data(), options)
                    .ok());
    size_t wrong = 0;
    for (size_t i = first; i < a.size(); ++i) {
      const double error = errors[i - first];
      wrong += !(finite(i)    ? error == a[i] - b[i]
                 : differs(i) ? error == kInf
                              : std::isnan(error));
    }
    EXPECT_EQ(wrong, 0U);
  });
}

// The sample looks at every so many elements, and each task keeps only so many.
TEST(InspectTest, ThePercentileIsExactWhereASampleMisleads) {
  constexpr int kSize = 1 << 18;
  constexpr int kSampleStep = 129;
  std::mt19937 random(3);
  const std::vector<int8_t> zeros(kSize);
  for (const auto& [sampled, others] :
       {std::pair(0, 1), {1000, 1}, {1, 1000}, {1, 0}, {1, 1}}) {
    std::vector<double> errors(kSize);
    for (int i = 0; i < kSize; ++i) {
      errors[i] =
          (i % kSampleStep == 0 ? sampled : others) * (1 + random() * 0x1p-32);
    }
    for (const bool sorted : {false, true}) {
      if (sorted) std::sort(errors.begin(), errors.end());
      EXPECT_EQ(Compare({errors.data(), {kSize}}, {zeros.data(), {kSize}})
                    ->p99_absolute,
                Percentile99(errors));
    }
  }
}

TEST(InspectTest, ClassAgreementMatchesAPlainLoop) {
  std::mt19937 random(4);
  for (int target = NumSimdTargets() - 1; target >= 0; --target) {
    ASSERT_TRUE(SetSimdTarget(SimdTargetName(target)).ok());
    for (const int64_t length : {1, 3, 17, 1024, 2500}) {
      const Dims shape = {2, length, 7};
      std::vector<double> logits[2];
      for (auto& side : logits) {
        for (int64_t i = 0; i < shape.product(); ++i) {
          side.push_back(random() % 9 * 0.75);
        }
      }
      const Scattered x(DType::kFloat16, shape, logits[0], random);
      const Scattered reference(DType::kFloat64, shape, logits[1], random);
      const RandomMask mask(shape, random);
      double rows = 0, agreeing = 0, kl = 0;
      for (int64_t row = 0; row < 14; ++row) {
        std::vector<double> a, b;
        double a_mass = 0, b_mass = 0;
        for (int64_t i = 0; i < length; ++i) {
          const int64_t position = (row / 7 * length + i) * 7 + row % 7;
          if (!mask.wanted[position]) continue;
          a_mass += std::exp(a.emplace_back(x.values[position]));
          b_mass += std::exp(b.emplace_back(reference.values[position]));
        }
        if (a.empty()) continue;
        ++rows;
        agreeing += std::max_element(a.begin(), a.end()) - a.begin() ==
                    std::max_element(b.begin(), b.end()) - b.begin();
        for (size_t i = 0; i < a.size(); ++i) {
          const double p = std::exp(b[i]) / b_mass;
          kl += p * std::log(p / (std::exp(a[i]) / a_mass));
        }
      }
      const auto got = CompareClasses(x.view, reference.view, {1}, nullptr,
                                      {&mask.stored.view});
      ASSERT_TRUE(got.ok()) << got.status().message();
      ExpectNear(got->top1, agreeing / rows, 0);
      ExpectNear(got->kl, kl / rows, 1e-12);
    }
  }
}

TEST(InspectTest, ClassAgreementOfSpecialValues) {
  // Once within one part of a row, and once in its last.
  for (const int64_t length : {2, 3000}) {
    const auto agreement = [&](double x_last, double reference_last) {
      std::vector<double> x(length, -kInf), reference = x;
      x[0] = reference[0] = 1000;
      x.back() = x_last;
      reference.back() = reference_last;
      return *CompareClasses({x.data(), {length}}, {reference.data(), {length}},
                             {0});
    };
    EXPECT_EQ(agreement(1003, 1003).kl, 0);
    EXPECT_EQ(agreement(-3e38, -kInf).kl, 0);
    EXPECT_NEAR(agreement(1000, -kInf).kl, std::log(2), 1e-15);
    EXPECT_EQ(agreement(-kInf, 1000).kl, kInf);
    EXPECT_TRUE(std::isnan(agreement(kNaN, 0).kl));
    EXPECT_EQ(agreement(kNaN, 0).top1, 0);
  }
}

TEST(InspectTest, FillValuesAtSeveralLevelsAreLeftOutOfTheCosine) {
  const float x[] = {3, 4, -1e9F, -2e9F, -3.4e38F};
  const float reference[] = {4, 3, -1e9F, -2e9F, -3.4e38F};
  const Comparison got = *Compare({x, {5}}, {reference, {5}});
  EXPECT_EQ(got.huge_count, 3);
  EXPECT_NEAR(got.cosine, 0.96, 1e-15);
  EXPECT_NEAR(got.rmse, std::sqrt(0.4), 1e-15);
  EXPECT_EQ(Compare({x, {5}}, {x, {5}})->huge_count, 0);
}

TEST(InspectTest, ShapesThatDifferByOnesOrByOrder) {
  const int16_t values[6] = {};
  const TensorView x = *TensorView(values, {3, 1, 2}).Transposed({2, 1, 0});
  const TensorView matched = MatchShape(x, {1, 2, 3}).value_or(x);
  EXPECT_EQ(matched.shape(), Dims({1, 2, 3}));
  EXPECT_EQ(matched.spec().byte_strides[2], 4);
  EXPECT_FALSE(MatchShape(x, {3, 2}));
  EXPECT_FALSE(MatchShape(x, {6}));
  EXPECT_EQ(FindTransposition({1, 8, 8, 3}, {1, 3, 8, 8}), Dims({0, 3, 1, 2}));
  EXPECT_EQ(FindTransposition({1, 8, 5}, {5, 8}), Dims({0, 2, 1}));
  EXPECT_FALSE(FindTransposition({2, 2, 3}, {2, 3, 3}));
}

TEST(InspectTest, ThreadsChangeNoBit) {
  std::mt19937 random(1);
  std::vector<float> values(1 << 20);
  for (float& value : values) value = 1.0F / static_cast<float>(random() | 1);
  values[700'000] = values[900'000] = NAN;
  const TensorView x(values.data(), {1024, 1024});
  const TensorView transposed = *x.Transposed({1, 0});
  const auto figures = [&](Executor* executor) {
    const Summary summary = *Summarize(x, executor);
    const Comparison comparison = *Compare(x, transposed, {}, executor);
    EXPECT_EQ(summary.first_nan, 700'000);
    return std::vector{summary.mean,
                       summary.std,
                       comparison.rmse,
                       comparison.cosine,
                       comparison.absolute.value,
                       comparison.p99_absolute,
                       CompareClasses(*x.Sliced(0, {0, 300}),
                                      *x.Sliced(0, {300, 600}), {1}, executor)
                           ->kl};
  };
  ThreadPool pool(3);
  EXPECT_EQ(figures(&pool), figures(nullptr));
}

TEST(InspectTest, Float64SquaresNeitherOverflowNorVanish) {
  for (const double unit : {1e-200, 1e200}) {
    const double a[] = {3 * unit, 4 * unit};
    const double b[] = {4 * unit, 3 * unit};
    const Comparison got = *Compare({a, {2}}, {b, {2}});
    EXPECT_NEAR(got.rmse / unit, 1, 1e-14);
    EXPECT_NEAR(got.cosine, 0.96, 1e-14);
  }
}

TEST(InspectTest, WideIntegersAreExact) {
  const int64_t a[] = {INT64_MAX, INT64_MIN, -1};
  const uint64_t b[] = {INT64_MAX - 1, uint64_t{1} << 63, UINT64_MAX};
  EXPECT_EQ(Compare({a, {1}}, {b, {1}})->absolute.value, 1);
  const Comparison all = *Compare({a, {3}}, {b, {3}});
  EXPECT_EQ(all.mismatch_count, 3);
  EXPECT_EQ(all.absolute.value, 0x1p64);
  EXPECT_EQ(Summarize({b, {3}})->min, Number(b[0]));
}

TEST(InspectTest, HistogramOfTheWidestRange) {
  const double x[] = {-1.7e308, -1, 1, 2, 1.7e308};
  EXPECT_EQ(ComputeHistogram({x, {5}}, x[0], x[4], 2)->counts,
            (std::vector<int64_t>{2, 3}));
}

TEST(InspectTest, BadArgumentsAreErrors) {
  const float x[] = {1, 2};
  EXPECT_FALSE(Summarize({nullptr, {DType::kInt8, {1}}}).ok());
  EXPECT_FALSE(Summarize({x, {-1}}).ok());
  EXPECT_FALSE(Compare({x, {2}}, {x, {1, 2}}).ok());
  EXPECT_FALSE(Compare({x, {2}}, {x, {2}}, {kNaN, 0}).ok());
  const TensorView floats(x, {2});
  EXPECT_FALSE(Compare(floats, floats, {}, nullptr, {&floats}).ok());
  EXPECT_FALSE(
      Compare(floats, floats, {}, nullptr, {nullptr, Quantization()}).ok());
  EXPECT_FALSE(CompareClasses(floats, floats, {1}).ok());
  EXPECT_FALSE(ComputeErrors(floats, floats, 1, 2, nullptr).ok());
  EXPECT_FALSE(ComputeHistogram({x, {2}}, 0, kInf, 4).ok());
  EXPECT_FALSE(ComputeHistogram({x, {2}}, 0, 1, 0).ok());
}

}  // namespace
}  // namespace axisfold
