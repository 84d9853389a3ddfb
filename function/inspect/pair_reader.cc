#include "function/inspect/pair_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "function/cpu/simd/convert.h"
#include "sdk/error.h"

namespace axisfold {
namespace internal {
namespace {

StatusOr<TensorView> BroadcastMask(const TensorView& where,
                                   const TensorSpec& x) {
  // Masks follow the rules of any op.
  const auto checked = InferResults({ReduceOp::kAny}, x, &where.spec());
  if (!checked.ok()) return checked.status();
  AXISFOLD_RETURN_IF_ERROR(CheckView(where));
  TensorSpec spec(where.dtype(), x.shape);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int own = axis - (x.rank() - where.rank());
    const bool repeats = own < 0 || where.shape()[own] == 1;
    spec.byte_strides[axis] = repeats ? 0 : where.spec().byte_strides[own];
  }
  return TensorView(where.data(), spec);
}

Status CheckQuantization(const Quantization& quantization, DType dtype) {
  if (IsFloat(dtype) || dtype == DType::kBool) {
    return Error(StatusCode::kInvalidType,
                 "only integers can be dequantised, not ", dtype);
  }
  if (quantization.scale > 0 && std::isfinite(quantization.scale)) return {};
  return InvalidArgument("the scale must be positive and finite, not ",
                         quantization.scale);
}

void Convert(DType from, const void* elements, DType to, void* values,
             int64_t count) {
  if (from == to) {
    std::memcpy(values, elements, count * SizeOf(to));
  } else {
    FindConverter(from, to)(elements, values, count);
  }
}

void SubtractIntegers(int64_t count, PairScratch& scratch) {
  Pairs& pairs = scratch.pairs;
  for (int64_t i = 0; i < count; ++i) {
    // A small difference is exact modulo 2^64. A large one does not cancel.
    const double rough = pairs.x[i] - pairs.reference[i];
    const auto wrapped =
        static_cast<int64_t>(scratch.integers[0][i] - scratch.integers[1][i]);
    pairs.absolute[i] =
        std::abs(std::abs(rough) < 0x1p62 ? Cast<double>(wrapped) : rough);
  }
}

}  // namespace

StatusOr<PairOperands> PairOperands::Check(const TensorView& x,
                                           const TensorView& reference,
                                           const CompareOptions& options) {
  AXISFOLD_RETURN_IF_ERROR(CheckView(x));
  AXISFOLD_RETURN_IF_ERROR(CheckView(reference));
  if (x.shape() != reference.shape()) {
    return InvalidArgument("cannot compare shape ", x.shape(), " with ",
                           reference.shape());
  }
  if (options.quantization) {
    AXISFOLD_RETURN_IF_ERROR(
        CheckQuantization(*options.quantization, x.dtype()));
  }
  PairOperands operands{x, reference, std::nullopt, options.quantization};
  if (options.where == nullptr) return operands;
  const StatusOr<TensorView> where = BroadcastMask(*options.where, x.spec());
  if (!where.ok()) return where.status();
  operands.where = *where;
  return operands;
}

PairReader::PairReader(const PairOperands& operands, double left_out)
    : operands_(operands),
      left_out_(left_out),
      subtracts_(operands.are_integers() &&
                 std::max(SizeOf(operands.x.dtype()),
                          SizeOf(operands.reference.dtype())) == 8),
      readers_{OrderedReader(operands.x), OrderedReader(operands.reference)} {
  if (operands.where) mask_.emplace(*operands.where);
}

DType PairReader::dtype(Operand operand) const {
  return (operand == TileWalk::kX ? operands_.x : operands_.reference).dtype();
}

template <typename Read>
bool PairReader::Fill(int64_t count, const Read& read,
                      PairScratch& scratch) const {
  Pairs& pairs = scratch.pairs;
  int num_wanted = count;
  if (mask_) {
    Convert(operands_.where->dtype(), scratch.gathered, DType::kBool,
            scratch.wanted, count);
    for (int64_t i = 0; i < count; ++i) num_wanted -= scratch.wanted[i] == 0;
    if (num_wanted == 0) return false;
  }
  read(DType::kFloat64, TileWalk::kX, pairs.x);
  read(DType::kFloat64, TileWalk::kReference, pairs.reference);
  if (subtracts_) {
    for (const auto operand : {TileWalk::kX, TileWalk::kReference}) {
      const bool is_signed = KindOf(dtype(operand)) == DTypeKind::kSigned;
      read(is_signed ? DType::kInt64 : DType::kUInt64, operand,
           scratch.integers[operand]);
    }
    SubtractIntegers(count, scratch);
  }
  if (operands_.quantization) {
    const auto [scale, zero_point] = *operands_.quantization;
    for (int64_t i = 0; i < count; ++i) {
      pairs.x[i] = (pairs.x[i] - zero_point) * scale;
    }
  }
  if (num_wanted == count) return true;
  const double left_out = left_out_;
  for (int64_t i = 0; i < count; ++i) {
    pairs.x[i] = scratch.wanted[i] != 0 ? pairs.x[i] : left_out;
    pairs.reference[i] = scratch.wanted[i] != 0 ? pairs.reference[i] : left_out;
  }
  return true;
}

bool PairReader::ReadTile(const TileWalk& walk, const TileWalk::Tile& tile,
                          PairScratch& scratch) const {
  if (mask_) {
    const int size = SizeOf(operands_.where->dtype());
    walk.ForEachLine(tile, [&](int64_t first, int64_t position, int64_t step,
                               int64_t count) {
      mask_->Gather(position, step, count, scratch.gathered + first * size);
    });
  }
  const auto read = [&](DType as, Operand operand, void* values) {
    const std::byte* elements = walk.Read(operand, tile, scratch.gathered);
    Convert(dtype(operand), elements, as, values, tile.size());
    const int size = SizeOf(dtype(operand));
    scratch.pairs.upcoming[operand] = {
        reinterpret_cast<uintptr_t>(elements) + tile.size() * size, size};
  };
  return Fill(tile.size(), read, scratch);
}

bool PairReader::ReadInOrder(int64_t position, int64_t step, int64_t count,
                             PairScratch& scratch) const {
  if (mask_) mask_->Gather(position, step, count, scratch.gathered);
  const auto read = [&](DType as, Operand operand, void* values) {
    readers_[operand].Gather(position, step, count, scratch.gathered);
    Convert(dtype(operand), scratch.gathered, as, values, count);
  };
  return Fill(count, read, scratch);
}

}  // namespace internal

Status ComputeErrors(const TensorView& x, const TensorView& reference,
                     int64_t first, int64_t count, double* errors,
                     const CompareOptions& options) {
  const auto operands = internal::PairOperands::Check(x, reference, options);
  if (!operands.ok()) return operands.status();
  if (first < 0 || count < 0 || count > x.num_elements() - first) {
    return InvalidArgument("shape ", x.shape(), " has no ", count,
                           " positions from ", first, " on");
  }
  Buffer memory;
  AXISFOLD_RETURN_IF_ERROR(memory.Reserve(sizeof(internal::PairScratch)));
  auto& scratch = *new (memory.data()) internal::PairScratch;
  const internal::PairReader reader(*operands, NAN);
  std::fill_n(errors, count, NAN);
  for (int64_t done = 0; done < count; done += internal::kMaxPairs) {
    const int64_t size = std::min(count - done, internal::kMaxPairs);
    if (!reader.ReadInOrder(first + done, 1, size, scratch)) continue;
    for (int64_t i = 0; i < size; ++i) {
      const double a = scratch.pairs.x[i];
      const double b = scratch.pairs.reference[i];
      if (std::isfinite(a) && std::isfinite(b)) {
        errors[done + i] = a - b;
      } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
        errors[done + i] = HUGE_VAL;
      }
    }
  }
  return {};
}

}  // namespace axisfold
