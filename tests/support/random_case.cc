#include "tests/support/random_case.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "tests/support/random_values.h"

namespace axisfold::test {
namespace {

int64_t RandomCount(Size size, DType dtype, Random& r) {
  if (size == Size::kLarge) {
    return r.LogUniform(1 << 20, 3 << 20) / std::max(SizeOf(dtype), 2);
  }
  if (size == Size::kMixed && r.OneIn(16)) return r.LogUniform(2e4, 4e5);
  return r.OneIn(2) ? r.LogUniform(1, 500) : r.LogUniform(500, 2e4);
}

// Awkward extents, and one that makes up the count.
Dims RandomShape(int64_t count, Random& r) {
  const int rank =
      r.OneIn(50) ? kMaxRank : r.Pick({1, 2, 2, 2, 3, 3, 3, 4, 5, 6});
  Dims shape;
  for (int i = 1; i < rank; ++i) {
    int64_t extent =
        r.Pick({1, 2, 2, 3, 3, 4, 5, 7, 8, 16, 17, 21, 32, 64, 85});
    if (r.OneIn(4)) extent = r.LogUniform(1, count);
    if (rank > 6) extent = 1 + r.Below(2);
    shape.push_back(std::min(extent, count));
    count /= shape[i - 1];
  }
  shape.push_back(count);
  return r.Shuffled(shape);
}

Dims Iota(int size) {
  Dims list;
  for (int i = 0; i < size; ++i) list.push_back(i);
  return list;
}

// Dense in half the cases; else transposed, padded, stepped, reversed, repeated
// or at odd byte strides.
Array RandomLayout(DType dtype, const Dims& shape, Random& r) {
  TensorSpec spec(dtype, shape);
  if (r.OneIn(2)) {
    Dims order = Iota(shape.size());
    if (r.OneIn(2)) order = r.Shuffled(order);
    const int rarity = std::max(2, shape.size());
    int64_t stride = SizeOf(dtype);
    for (int i = shape.size() - 1; i >= 0; --i) {
      const int axis = order[i];
      if (r.OneIn(3 * rarity)) stride *= 2 + r.Below(2);
      if (r.OneIn(10 * rarity)) ++stride;
      spec.byte_strides[axis] = r.OneIn(2 * rarity) ? -stride : stride;
      if (r.OneIn(5 * rarity)) spec.byte_strides[axis] = 0;
      stride *= shape[axis] + (r.OneIn(rarity) ? 1 + r.Below(5) : 0);
    }
  }
  return Array(spec, r.Pick({Placement::kBeforeGuard, Placement::kBeforeGuard,
                             Placement::kAfterGuard, Placement::kUnaligned}));
}

Axes RandomAxes(OpForm form, int rank, Random& r) {
  if (form == OpForm::kSelect) return Axes::All();
  if (form == OpForm::kTopK) return {r.Below(2 * rank) - rank};
  if (r.OneIn(12)) return Axes::All();
  if (rank == 0 || r.OneIn(30)) return Axes::None();
  const Dims order = r.Shuffled(Iota(rank));
  Dims axes;
  for (int i = r.Below(std::max(1, rank - 1)); i >= 0; --i) {
    axes.push_back(r.OneIn(3) ? order[i] - rank : order[i]);
  }
  return Axes::Exactly(axes);
}

Array RandomMask(const Dims& shape, Random& r) {
  Dims own;
  for (int i = r.OneIn(4) ? r.Below(shape.size() + 1) : 0; i < shape.size();
       ++i) {
    own.push_back(r.OneIn(3) ? 1 : shape[i]);
  }
  const DType dtype = r.Pick({DType::kBool, DType::kBool, DType::kUInt8,
                              DType::kInt16, DType::kInt32, DType::kInt64});
  Array mask = RandomLayout(dtype, own, r);
  // The second is zero in all but its highest byte.
  const Real yes = r.Pick({1.0L, std::ldexp(1.0L, 8 * SizeOf(dtype) - 2)});
  const double density = r.Pick({0.0, 0.02, 0.5, 0.5, 0.9, 0.9, 1.0});
  Reals values(mask.num_elements());
  for (Real& value : values) value = r.Unit() < density ? yes : 0;
  Store(values, mask);
  return mask;
}

Quantization RandomQuantization(DType dtype, Random& r) {
  const float scale = r.Pick({0.0078125F, 0.02F, 0.1F, 1.0F, 3.7F});
  return {scale, static_cast<int32_t>(Lowest(dtype) + r.Below(256))};
}

void ChooseTypes(const OpInfo& op, Random& r, Case* c) {
  ReduceDescriptor& d = c->descriptor;
  const bool only_index = op.results[0].rule == ResultRule::kIndex;
  if (op.has_index()) {
    const bool byte_fits =
        c->reduced_extent() <= 256 && !c->where && !d.skip_nan;
    d.index_dtype = r.Pick({DType::kInt64, DType::kInt32,
                            byte_fits ? DType::kUInt8 : DType::kInt64});
  }
  if (r.OneIn(4)) {
    d.out_dtype =
        only_index ? DType::kInt32 : kDTypes[r.Below(kNumDTypes)].dtype;
  }
  const DType dtype = c->x.dtype();
  if (op.has(kTakesQuantized) && r.OneIn(3) &&
      (dtype == DType::kInt8 || dtype == DType::kUInt8)) {
    d.quantization = RandomQuantization(dtype, r);
    if (!only_index && r.OneIn(2)) {
      if (d.out_dtype) d.out_dtype = r.Pick({DType::kInt8, DType::kUInt8});
      d.out_quantization = RandomQuantization(d.out_dtype.value_or(dtype), r);
    }
  }
}

void ChooseParameters(const OpInfo& op, Random& r, Case* c) {
  ReduceDescriptor& d = c->descriptor;
  d.keep_dims = op.form == OpForm::kReduce && r.OneIn(3);
  d.skip_nan = r.OneIn(IsFloat(c->x.dtype()) ? 5 : 20);
  d.ddof = r.Pick({0.0, 0.0, 1.0, 2.5});
  d.p = r.Pick({1, 2});
  d.eps = r.Pick({1e-12, 1e-12, 0.0, 0.5});
  const int64_t extent = c->reduced_extent();
  d.k = std::min(extent, r.Pick<int64_t>({0, 1, 2, 3, 5, 5, 17, 50, extent,
                                          r.LogUniform(1, extent + 1)}));
  d.largest = r.OneIn(2);
  d.threshold = r.Pick<double>({0, 0.1, -0.5, 0.9, 2, 90, 1e30, -1e300});
  if (op.form == OpForm::kSelect && extent > 0 && r.OneIn(2)) {
    const auto element = static_cast<double>(ValuesOf(c->x)[r.Below(extent)]);
    if (!std::isnan(element)) d.threshold = element;
  }
}

int64_t FromEnvironment(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoll(text) : otherwise;
}

}  // namespace

bool Accepts(const OpInfo& op, DType dtype) {
  return IsFloat(dtype) || op.results[0].rule != ResultRule::kFloatOnly;
}

Case RandomCase(const OpInfo& op, DType dtype, uint64_t seed, Size size) {
  Random r(seed << 16 | static_cast<int>(op.op) << 8 | static_cast<int>(dtype));
  Dims shape = RandomShape(RandomCount(size, dtype, r), r);
  if (size != Size::kLarge && r.OneIn(25)) {
    if (!op.has(kNeedsElement) && r.OneIn(2)) {
      shape[r.Below(shape.size())] = 0;
    } else if (op.form != OpForm::kTopK) {
      shape = {};
    }
  }
  Case c = {{op.op, RandomAxes(op.form, shape.size(), r)},
            RandomLayout(dtype, shape, r)};
  c.origin = "AXISFOLD_TEST_SEED=" + std::to_string(seed) + ": " +
             FillRandomly(c.x, &r);
  if (r.OneIn(5)) c.where = RandomMask(shape, r);
  ChooseParameters(op, r, &c);
  ChooseTypes(op, r, &c);
  return c;
}

std::vector<uint64_t> Seeds(int count) {
  std::vector<uint64_t> seeds(std::max<int64_t>(
      1, count * FromEnvironment("AXISFOLD_TEST_PERCENT", 100) / 100));
  std::iota(seeds.begin(), seeds.end(),
            FromEnvironment("AXISFOLD_TEST_SEED", 0));
  return seeds;
}

}  // namespace axisfold::test
