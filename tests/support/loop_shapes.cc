// MatchesInEveryLoopShape: the same rows, in each arrangement of memory for
// which the kernels have a loop of their own.

#include <algorithm>
#include <cstring>

#include "sdk/geometry.h"
#include "tests/support/check.h"
#include "tests/support/expected.h"

namespace axisfold::test {
namespace {

// The tensor is [outer, row, columns].
struct LoopShape {
  const char* name;
  int64_t min_rows;
  int64_t columns;
  int64_t padding = 0;  // After each run of the innermost axis.
  int64_t step = 1;
  bool nested = false;  // Part of the row lies outside the kept axis.
};

constexpr LoopShape kLoopShapes[] = {
    {"few rows", 1, 1},
    {"many rows", 67, 1},
    {"padded rows", 19, 1, 5},
    {"2 columns", 2, 2},
    {"3 columns", 3, 3},
    {"7 columns", 14, 7},
    {"wide columns", 131, 131},
    {"padded columns", 37, 37, 3},
    {"planes", 134, 67},
    {"stepped backwards", 3, 1, 0, -2},
    {"nested rows", 3, 1, 0, 1, true},
};

// Long rows skip the shapes that need many of them.
constexpr int64_t kMaxElements = 10'000'000;

int64_t SmallestFactor(int64_t n) {
  for (int64_t factor = 2; factor < 8; ++factor) {
    if (n % factor == 0) return factor;
  }
  return 1;
}

// Of [outer, row's outer part, row's inner part, columns].
TensorSpec SpecFor(const LoopShape& loop, DType dtype, int64_t outer,
                   int64_t length) {
  const int64_t parts = loop.nested ? SmallestFactor(length) : 1;
  const int64_t run = length / parts;
  const int64_t element = SizeOf(dtype) * loop.step;
  const int64_t line = loop.columns > 1 ? loop.columns + loop.padding : 1;
  const int64_t plane = run * line + loop.padding;
  return {dtype,
          {outer, parts, run, loop.columns},
          {plane * element, outer * plane * element, line * element, element}};
}

// The same elements, row after row.
TensorView ByRows(const TensorView& x) { return *x.Transposed({0, 3, 1, 2}); }

void Fill(const Array& rows, const Array& x) {
  const TensorSpec spec = ByRows(x).spec();
  const Dims& shape = spec.shape;
  const Dims& strides = spec.byte_strides;
  const int size = SizeOf(x.dtype());
  const auto* first = static_cast<const char*>(rows.data());
  const char* from = first;
  const std::vector<int64_t> steps =
      Offsets({shape[2], shape[3]}, {strides[2], strides[3]});
  for (const int64_t start :
       Offsets({shape[0], shape[1]}, {strides[0], strides[1]})) {
    if (from == first + rows.spec().dense_bytes()) from = first;
    for (const int64_t step : steps) {
      std::memcpy(static_cast<char*>(x.data()) + start + step, from, size);
      from += size;
    }
  }
}

// For each row, the first that equals it.
std::vector<size_t> FirstEquals(const std::vector<Reals>& rows) {
  std::vector<size_t> firsts;
  firsts.reserve(rows.size());
  for (const Reals& row : rows) {
    const auto equal = [&](const Reals& other) {
      return std::equal(row.begin(), row.end(), other.begin(), Same);
    };
    firsts.push_back(std::find_if(rows.begin(), rows.end(), equal) -
                     rows.begin());
  }
  return firsts;
}

std::string UnequalTwins(const std::vector<size_t>& firsts,
                         const Reals& results, size_t per_row) {
  for (size_t i = 0; i < results.size(); ++i) {
    const size_t twin = firsts[i / per_row % firsts.size()];
    if (!Same(results[i], results[twin * per_row + i % per_row])) {
      return "rows " + std::to_string(twin) + " and " +
             std::to_string(i / per_row) +
             " are equal, and their results differ";
    }
  }
  return {};
}

}  // namespace

testing::AssertionResult MatchesInEveryLoopShape(
    const ReduceDescriptor& descriptor, DType dtype,
    const std::vector<Reals>& rows) {
  const auto count = static_cast<int64_t>(rows.size());
  const auto length = static_cast<int64_t>(rows[0].size());
  const OpForm form = InfoOf(descriptor.op).form;
  Reals values;
  for (const Reals& row : rows)
    values.insert(values.end(), row.begin(), row.end());
  Case plain = {descriptor, {dtype, {count, length}, values}};
  if (form == OpForm::kSelect) return MatchesReference(plain);
  plain.descriptor.axes = {1};
  const Expected expected = Expect(plain);
  const std::vector<size_t> firsts = FirstEquals(rows);

  const auto find_fault = [&](const Case& c) -> std::string {
    const Results results = RunCase(c);
    std::string fault = results.status.message();
    for (int r = 0; r < expected.specs.count && fault.empty(); ++r) {
      const Reals actual =
          ValuesOf(ByRows(r == 0 ? results.first : results.second));
      fault = Mismatch(expected.elements[r], actual);
      if (!fault.empty())
        return "result " + std::to_string(r) + " by rows: " + fault;
      fault = UnequalTwins(firsts, actual, expected.elements[r].size() / count);
    }
    return fault;
  };
  for (const LoopShape& loop : kLoopShapes) {
    const int64_t outer =
        internal::CeilDiv(std::max(count, loop.min_rows), loop.columns);
    const TensorSpec spec = SpecFor(loop, dtype, outer, length);
    const int64_t limit = kMaxElements / (form == OpForm::kReduce ? 1 : 10);
    if (loop.min_rows > 1 && spec.num_elements() > limit) continue;
    if (loop.nested && form == OpForm::kTopK) continue;
    Case c = {descriptor, Array(spec), std::nullopt, loop.name};
    c.descriptor.axes = form == OpForm::kTopK ? Axes{2} : Axes{1, 2};
    c.descriptor.keep_dims = form == OpForm::kReduce;
    Fill(plain.x, c.x);
    testing::AssertionResult result = OnEveryEngine(c, find_fault);
    if (!result) return result;
  }
  return testing::AssertionSuccess();
}

}  // namespace axisfold::test
