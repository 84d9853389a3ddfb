// The table of element types, and the way between them and C++ types. The core,
// the bindings and the file formats all read it.

#ifndef AXISFOLD_DTYPE_H_
#define AXISFOLD_DTYPE_H_

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <type_traits>

#include "axisfold/float8.h"
#include "axisfold/half.h"

namespace axisfold {

// Saved accumulators hold these numbers: append, never reorder.
enum class DType : uint8_t {
  kBool,  // One byte. Any non-zero byte is true.
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kFloat8E4M3Fn,
  kFloat8E5M2,
};

enum class DTypeKind : uint8_t { kBool, kSigned, kUnsigned, kFloat };

struct DTypeInfo {
  DType dtype;
  DTypeKind kind;
  int size;
  const char* name;  // As NumPy or ml_dtypes spells it.
  uint8_t dlpack_code;
  const char* npy_code;  // Empty if .npy cannot tell it from other types.
  const char* safetensors_name;
  const char* onnx_name;
  // A type without kernels is widened to this one, which holds all its values.
  // Its results have that type too, unless they are extremes.
  DType computed_as = dtype;
};

// clang-format off
inline constexpr DTypeInfo kDTypes[] = {
    {DType::kBool,         DTypeKind::kBool,     1, "bool",           6, "b1", "BOOL",    "BOOL"},
    {DType::kInt8,         DTypeKind::kSigned,   1, "int8",           0, "i1", "I8",      "INT8"},
    {DType::kInt16,        DTypeKind::kSigned,   2, "int16",          0, "i2", "I16",     "INT16"},
    {DType::kInt32,        DTypeKind::kSigned,   4, "int32",          0, "i4", "I32",     "INT32"},
    {DType::kInt64,        DTypeKind::kSigned,   8, "int64",          0, "i8", "I64",     "INT64"},
    {DType::kUInt8,        DTypeKind::kUnsigned, 1, "uint8",          1, "u1", "U8",      "UINT8"},
    {DType::kUInt16,       DTypeKind::kUnsigned, 2, "uint16",         1, "u2", "U16",     "UINT16"},
    {DType::kUInt32,       DTypeKind::kUnsigned, 4, "uint32",         1, "u4", "U32",     "UINT32"},
    {DType::kUInt64,       DTypeKind::kUnsigned, 8, "uint64",         1, "u8", "U64",     "UINT64"},
    {DType::kFloat16,      DTypeKind::kFloat,    2, "float16",        2, "f2", "F16",     "FLOAT16"},
    {DType::kBFloat16,     DTypeKind::kFloat,    2, "bfloat16",       4, "V2", "BF16",    "BFLOAT16"},
    {DType::kFloat32,      DTypeKind::kFloat,    4, "float32",        2, "f4", "F32",     "FLOAT"},
    {DType::kFloat64,      DTypeKind::kFloat,    8, "float64",        2, "f8", "F64",     "DOUBLE"},
    {DType::kFloat8E4M3Fn, DTypeKind::kFloat,    1, "float8_e4m3fn", 10, "",   "F8_E4M3", "FLOAT8E4M3FN", DType::kFloat32},
    {DType::kFloat8E5M2,   DTypeKind::kFloat,    1, "float8_e5m2",   12, "f1", "F8_E5M2", "FLOAT8E5M2", DType::kFloat32},
};
// clang-format on

inline constexpr int kNumDTypes = static_cast<int>(std::size(kDTypes));

constexpr bool IsValid(DType dtype) {
  return static_cast<int>(dtype) < kNumDTypes;
}
constexpr const DTypeInfo& InfoOf(DType dtype) {
  return kDTypes[static_cast<int>(dtype)];
}
constexpr int SizeOf(DType dtype) { return InfoOf(dtype).size; }
constexpr const char* NameOf(DType dtype) { return InfoOf(dtype).name; }
constexpr DTypeKind KindOf(DType dtype) { return InfoOf(dtype).kind; }
constexpr bool IsFloat(DType dtype) {
  return KindOf(dtype) == DTypeKind::kFloat;
}
constexpr DType ComputedAs(DType dtype) { return InfoOf(dtype).computed_as; }
constexpr bool IsWidened(DType dtype) { return ComputedAs(dtype) != dtype; }

constexpr std::optional<DType> FindDType(std::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (name == info.name) return info.dtype;
  }
  return std::nullopt;
}

// The standard type of that kind and size, which NumPy has too.
constexpr std::optional<DType> FindDType(DTypeKind kind, int size) {
  for (const DTypeInfo& info : kDTypes) {
    if (kind == info.kind && size == info.size && !IsWidened(info.dtype)) {
      return info.dtype;
    }
  }
  return std::nullopt;
}

template <typename T>
inline constexpr bool kIsHalf =
    std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
// The floats that C++ lacks. Each has `bits`, and converts to and from float.
template <typename T>
inline constexpr bool kIsSmallFloat =
    kIsHalf<T> || std::is_same_v<T, Float8E4M3Fn> ||
    std::is_same_v<T, Float8E5M2>;
template <typename T>
inline constexpr bool kIsFloat =
    kIsSmallFloat<T> || std::is_floating_point_v<T>;
template <typename T>
inline constexpr bool kIsElement = kIsSmallFloat<T> ||
                                   (std::is_arithmetic_v<T> &&
                                    !std::is_same_v<T, long double>);

template <typename T>
constexpr DType DTypeOf() {
  static_assert(kIsElement<T>, "not one of the element types");
  if (std::is_same_v<T, Float8E4M3Fn>) return DType::kFloat8E4M3Fn;
  if (std::is_same_v<T, Float8E5M2>) return DType::kFloat8E5M2;
  if (std::is_same_v<T, BFloat16>) return DType::kBFloat16;
  if (std::is_same_v<T, bool>) return DType::kBool;
  if (kIsFloat<T>) return *FindDType(DTypeKind::kFloat, sizeof(T));
  return *FindDType(
      std::is_signed_v<T> ? DTypeKind::kSigned : DTypeKind::kUnsigned,
      sizeof(T));
}
template <typename T>
inline constexpr DType kDTypeOf = DTypeOf<std::remove_cv_t<T>>();

// Calls `visit` with a zero of the C++ type that `dtype` is computed as. So no
// code is built for the types that are widened.
template <typename Visitor>
constexpr decltype(auto) VisitComputedType(DType dtype, Visitor&& visit) {
  // clang-format off
  switch (ComputedAs(dtype)) {
    case DType::kBool: return visit(bool{});
    case DType::kInt8: return visit(int8_t{});
    case DType::kInt16: return visit(int16_t{});
    case DType::kInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    case DType::kUInt8: return visit(uint8_t{});
    case DType::kUInt16: return visit(uint16_t{});
    case DType::kUInt32: return visit(uint32_t{});
    case DType::kUInt64: return visit(uint64_t{});
    case DType::kFloat16: return visit(Float16{});
    case DType::kBFloat16: return visit(BFloat16{});
    case DType::kFloat32: return visit(float{});
    default: return visit(double{});
  }
  // clang-format on
}

// Calls `visit` with a zero of the C++ type that `dtype` stands for.
//
//   VisitDType(dtype, [](auto zero) { return sizeof(zero); });
template <typename Visitor>
constexpr decltype(auto) VisitDType(DType dtype, Visitor&& visit) {
  if (dtype == DType::kFloat8E4M3Fn) return visit(Float8E4M3Fn{});
  if (dtype == DType::kFloat8E5M2) return visit(Float8E5M2{});
  return VisitComputedType(dtype, visit);
}

}  // namespace axisfold

#endif  // AXISFOLD_DTYPE_H_
