#include "function/cpu/run/winner_writer.h"

#include <cstdlib>

#include "axisfold/cast.h"
#include "function/problem/empty_result.h"

namespace axisfold::internal {

WinnerWriter::WinnerWriter(const Job& job) : job_(job) {
  const Problem& problem = job.problem;
  const DType dtype = problem.results.dtypes[0];
  // A bool is converted too, which turns any true byte into 1.
  if (dtype != problem.dtype() || dtype == DType::kBool) {
    convert_ = FindConverter(problem.dtype(), dtype);
  }
  if (problem.leaves_out()) {
    missing_ = BitsOf(EmptyResult(problem.descriptor, problem.dtype()),
                      problem.dtype());
  }
}

template <typename Use>
void WinnerWriter::WithWriter(const Use& use) const {
  const Problem& problem = job_.problem;
  const auto use_with = [&](auto missing) {
    using Bits = decltype(missing);
    use([missing, convert = convert_, first = problem.origin[kOut],
         x = job_.addresses.inputs[kX] + problem.origin[kX],
         step = problem.reduced.axis(0).stride[kX],
         values = job_.addresses.results[0],
         indices = job_.addresses.results[1],
         value_size = SizeOf(problem.results.dtypes[0]),
         index_type = problem.results.dtypes[1]](int64_t row, int64_t at,
                                                 int64_t index) {
      at += first;
      const Bits value =
          index >= 0 ? ReadElement<Bits>(x + row + index * step) : missing;
      if (convert == nullptr) {
        WriteElement(value, values, at);
      } else {
        const Bits copy = value;  // So that `value` can stay in a register.
        convert(&copy, values + at * value_size, 1);
      }
      if (index_type == DType::kInt64) {
        WriteElement(index, indices, at);
      } else if (index_type == DType::kInt32) {
        WriteElement(static_cast<int32_t>(index), indices, at);
      } else {
        WriteElement(static_cast<uint8_t>(index), indices, at);
      }
    });
  };
  const int size = SizeOf(problem.dtype());
  if (size == 1) return use_with(static_cast<uint8_t>(missing_));
  if (size == 2) return use_with(static_cast<uint16_t>(missing_));
  if (size == 4) return use_with(static_cast<uint32_t>(missing_));
  use_with(missing_);
}

__attribute__((flatten)) void WinnerWriter::WriteRow(const Offsets& row,
                                                     const Candidate* list,
                                                     int64_t count) const {
  const int64_t k = job_.problem.descriptor.k;
  const int64_t step = job_.problem.reduced.axis(0).stride[kOut];
  WithWriter([&, start = row](const auto& write) {
    for (int64_t i = 0; i < k; ++i) {
      write(start[kX], start[kOut] + i * step, i < count ? list[i].index : -1);
    }
  });
}

template <typename Index>
__attribute__((flatten)) void WinnerWriter::WriteColumns(const Piece& block,
                                                         const Index* indices,
                                                         int64_t pitch) const {
  const Partition& blocks = job_.schedule.blocks;
  const Offsets next = blocks.axis(0).stride;
  const int64_t width = blocks.extent(block, 0);
  const int64_t k = job_.problem.descriptor.k;
  const int64_t step = job_.problem.reduced.axis(0).stride[kOut];
  WithWriter([&](const auto& write) {
    const auto write_line = [&](const Offsets start) {
      const auto write_one = [=](int64_t i, int64_t rank) {
        write(start[kX] + i * next[kX],
              start[kOut] + i * next[kOut] + rank * step,
              indices[rank * pitch + i]);
      };
      // In the output's order.
      if (std::abs(step) < std::abs(next[kOut]) && k > 1) {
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
    blocks.ForEachPosition(block, write_line, /*first_axis=*/1);
  });
}

template void WinnerWriter::WriteColumns(const Piece&, const int32_t*,
                                         int64_t) const;
template void WinnerWriter::WriteColumns(const Piece&, const int64_t*,
                                         int64_t) const;

}  // namespace axisfold::internal
