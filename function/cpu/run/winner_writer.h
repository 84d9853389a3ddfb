// Writes topk's results. Values are read from the input again, since a key
// keeps neither a zero's sign nor a NaN's payload.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_WINNER_WRITER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_WINNER_WRITER_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "axisfold/cast.h"
#include "function/cpu/plan/schedule.h"
#include "function/cpu/run/shortlist.h"
#include "function/cpu/simd/convert.h"

namespace axisfold::internal {

// One row's, in order. There are fewer than k if too few elements were kept.
struct Winners {
  const Candidate* list;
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
    const Spaces& spaces = program_.spaces;
    WithWriter([&](const auto& write) {
      const int64_t k = program_.descriptor->k;
      const int64_t step = spaces.reduced.run(0).stride.out;
      int64_t row = 0;
      spaces.kept.ForEachPosition(block, [&](const Offsets& start) {
        const Winners winners = find(row++);
        for (int64_t i = 0; i < k; ++i) {
          write(start.x, start.out + i * step,
                i < winners.count ? winners.list[i].index : -1);
        }
      });
    });
  }

  // For the winners' indices as [k, pitch].
  template <typename Index>
  __attribute__((flatten)) void WriteColumns(const Piece& block,
                                             const Index* indices,
                                             int64_t pitch) const {
    const Spaces& spaces = program_.spaces;
    const Offsets next = spaces.kept.run(0).stride;
    const int64_t width = spaces.kept.extent(block, 0);
    const int64_t k = program_.descriptor->k;
    const int64_t step = spaces.reduced.run(0).stride.out;
    WithWriter([&](const auto& write) {
      const auto write_line = [&](const Offsets start) {
        const auto write_one = [=](int64_t i, int64_t rank) {
          write(start.x + i * next.x, start.out + i * next.out + rank * step,
                indices[rank * pitch + i]);
        };
        // In the output's order.
        if (std::abs(step) < std::abs(next.out) && k > 1) {
          for (int64_t i = 0; i < width; ++i) {
            for (int64_t rank = 0; rank < k; ++rank) write_one(i, rank);
          }
        } else {
          for (int64_t rank = 0; rank < k; ++rank) {
            for (int64_t i = 0; i < width; ++i) write_one(i, rank);
          }
        }
        indices += width;
      };
      spaces.kept.ForEachPosition(block, write_line, /*first_run=*/1);
    });
  }

 private:
  // Calls `use(write)`, where `write(row, at, index)` makes result `at` of an
  // element of the row at byte offset `row`. The index is -1 if there is none.
  template <typename Use>
  void WithWriter(const Use& use) const {
    const int size = SizeOf(program_.x->dtype);
    if (size == 1) return WithWriterOf<uint8_t>(use);
    if (size == 2) return WithWriterOf<uint16_t>(use);
    if (size == 4) return WithWriterOf<uint32_t>(use);
    WithWriterOf<uint64_t>(use);
  }

  template <typename Bits, typename Use>
  void WithWriterOf(const Use& use) const {
    const Offsets origin = program_.spaces.origin;
    const int64_t step = program_.spaces.reduced.run(0).stride.x;
    const int value_size = SizeOf(program_.signature.results.dtypes[0]);
    const DType index_type = program_.signature.results.dtypes[1];
    const Bits missing = program_.masked ? Missing<Bits>() : 0;
    use([=, addresses = addresses_, convert = convert_](int64_t row, int64_t at,
                                                        int64_t index) {
      at += origin.out;
      const Bits value =
          index >= 0
              ? ReadElement<Bits>(addresses.x + origin.x + row + index * step)
              : missing;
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

#endif  // AXISFOLD_FUNCTION_CPU_RUN_WINNER_WRITER_H_
