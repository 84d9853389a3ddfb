// Writes topk's results. Values are read from the input again, since a key
// keeps neither a zero's sign nor a NaN's payload.

#ifndef AXISFOLD_FUNCTION_WINNER_WRITER_H_
#define AXISFOLD_FUNCTION_WINNER_WRITER_H_

#include <algorithm>
#include <cstdint>
#include <limits>

#include "axisfold/cast.h"
#include "function/program.h"
#include "function/simd/convert.h"

namespace axisfold::internal {

// The indices of one row's winners: `count` of them, `stride` apart. An index
// is -1 where too few elements were kept.
template <typename Index>
struct Winners {
  const Index* indices;
  int64_t stride;
  int64_t count;
};

class WinnerWriter {
 public:
  WinnerWriter(const Program& program, const Addresses& addresses)
      : program_(program), addresses_(addresses) {
    const DType dtype = program.signature.results.dtypes[0];
    // A bool is converted too, which turns any true byte into 1.
    if (dtype != program.x->dtype || dtype == DType::kBool) {
      convert_ = FindConverter(program.x->dtype, dtype);
    }
  }

  // Calls `find(row)` for the Winners of each of the block's rows, in turn.
  template <typename Find>
  void Write(const Piece& block, const Find& find) const {
    const int size = SizeOf(program_.x->dtype);
    if (size == 1) return WriteAs<uint8_t>(block, find);
    if (size == 2) return WriteAs<uint16_t>(block, find);
    if (size == 4) return WriteAs<uint32_t>(block, find);
    WriteAs<uint64_t>(block, find);
  }

 private:
  template <typename Bits, typename Find>
  void WriteAs(const Piece& block, const Find& find) const {
    const Offsets origin = program_.spaces.origin;
    const Offsets step = program_.spaces.reduced.run(0).stride;
    const int value_size = SizeOf(program_.signature.results.dtypes[0]);
    const DType index_type = program_.signature.results.dtypes[1];
    const int64_t k = program_.descriptor->k;
    const Addresses addresses = addresses_;
    const Converter convert = convert_;
    const Bits missing = program_.masked ? Missing<Bits>() : 0;
    int64_t row = 0;
    program_.spaces.kept.ForEachPosition(block, [&](const Offsets& start) {
      const auto winners = find(row++);
      const std::byte* x = addresses.x + origin.x + start.x;
      for (int64_t i = 0, at = origin.out + start.out; i < k;
           ++i, at += step.out) {
        const int64_t index =
            i < winners.count ? winners.indices[i * winners.stride] : -1;
        const Bits value =
            index >= 0 ? ReadElement<Bits>(x + index * step.x) : missing;
        if (convert == nullptr) {
          WriteElement(value, addresses.results[0], at);
        } else {
          const Bits copy = value;
          convert(&copy, addresses.results[0] + at * value_size, 1);
        }
        if (index_type == DType::kInt64) {
          WriteElement(index, addresses.results[1], at);
        } else if (index_type == DType::kInt32) {
          WriteElement(static_cast<int32_t>(index), addresses.results[1], at);
        } else {
          WriteElement(static_cast<uint8_t>(index), addresses.results[1], at);
        }
      }
    });
  }

  // The value where too few elements are left: what max or min gives for none.
  template <typename Bits>
  Bits Missing() const {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    double missing = program_.descriptor->largest ? -kInfinity : kInfinity;
    const DType dtype = program_.x->dtype;
    if (IsFloat(dtype)) missing = std::numeric_limits<double>::quiet_NaN();
    if (dtype == DType::kBool) missing = std::max(missing, 0.0);
    Bits bits;
    FindConverter(DType::kFloat64, dtype)(&missing, &bits, 1);
    return bits;
  }

  const Program& program_;
  const Addresses& addresses_;
  Converter convert_ = nullptr;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_WINNER_WRITER_H_
