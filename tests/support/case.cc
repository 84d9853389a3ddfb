#include "tests/support/case.h"

#include <algorithm>
#include <sstream>

#include "sdk/error.h"

namespace axisfold::test {
namespace {

std::ostream& operator<<(std::ostream& out, const TensorView& x) {
  out << x.dtype() << x.shape();
  if (!x.spec().is_dense()) out << " strides " << x.spec().byte_strides;
  if (reinterpret_cast<uintptr_t>(x.data()) % SizeOf(x.dtype()) != 0) {
    out << " unaligned";
  }
  if (x.num_elements() > 24) return out;
  out << " {";
  for (const Real value : ValuesOf(x)) out << ' ' << value;
  return out << " }";
}

std::ostream& operator<<(std::ostream& out, const Quantization& q) {
  return out << '(' << q.scale << ", " << q.zero_point << ')';
}

}  // namespace

bool Case::reduces(int axis) const {
  const Dims& axes = descriptor.axes.list();
  return descriptor.axes.is_all() ||
         std::any_of(axes.begin(), axes.end(), [&](int64_t listed) {
           return listed == axis || listed + x.rank() == axis;
         });
}

int64_t Case::reduced_extent() const {
  int64_t extent = 1;
  for (int i = 0; i < x.rank(); ++i) extent *= reduces(i) ? x.shape()[i] : 1;
  return extent;
}

std::string Describe(const Case& c) {
  const ReduceDescriptor& d = c.descriptor;
  const OpInfo& op = InfoOf(d.op);
  std::ostringstream out;
  out.precision(9);
  out << op.name << " of " << c.x;
  if (!d.axes.is_all()) out << " axes " << d.axes.list();
  if (d.keep_dims) out << " keep_dims";
  if (c.where) out << " where " << *c.where;
  if (d.skip_nan) out << " skip_nan";
  if (d.out_dtype) out << " out_dtype " << *d.out_dtype;
  if (d.index_dtype != DType::kInt64) out << " index " << d.index_dtype;
  if (d.quantization) out << " quantised " << *d.quantization;
  if (d.out_quantization) out << " requantised " << *d.out_quantization;
  ForEachParameter([&](const auto& parameter) {
    if (!parameter.ops.has(d.op)) return;
    out << ' ' << parameter.name << ' ' << d.*parameter.member;
  });
  if (!c.origin.empty()) out << " [" << c.origin << ']';
  return out.str();
}

}  // namespace axisfold::test
