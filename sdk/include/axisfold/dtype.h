// The element types, and the way between them and C++ types.

#ifndef AXISFOLD_DTYPE_H_
#define AXISFOLD_DTYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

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
};

enum class DTypeKind : uint8_t { kBool, kSigned, kUnsigned, kFloat };

struct DTypeInfo {
  DType dtype;
  DTypeKind kind;
  int size;
  const char* name;
};

inline constexpr int kNumDTypes = 13;
inline constexpr DTypeInfo kDTypes[kNumDTypes] = {
    {DType::kBool, DTypeKind::kBool, 1, "bool"},
    {DType::kInt8, DTypeKind::kSigned, 1, "int8"},
    {DType::kInt16, DTypeKind::kSigned, 2, "int16"},
    {DType::kInt32, DTypeKind::kSigned, 4, "int32"},
    {DType::kInt64, DTypeKind::kSigned, 8, "int64"},
    {DType::kUInt8, DTypeKind::kUnsigned, 1, "uint8"},
    {DType::kUInt16, DTypeKind::kUnsigned, 2, "uint16"},
    {DType::kUInt32, DTypeKind::kUnsigned, 4, "uint32"},
    {DType::kUInt64, DTypeKind::kUnsigned, 8, "uint64"},
    {DType::kFloat16, DTypeKind::kFloat, 2, "float16"},
    {DType::kBFloat16, DTypeKind::kFloat, 2, "bfloat16"},
    {DType::kFloat32, DTypeKind::kFloat, 4, "float32"},
    {DType::kFloat64, DTypeKind::kFloat, 8, "float64"},
};

constexpr bool IsValid(DType dtype) {
  return static_cast<int>(dtype) < kNumDTypes;
}
constexpr int SizeOf(DType dtype) {
  return kDTypes[static_cast<int>(dtype)].size;
}
constexpr const char* NameOf(DType dtype) {
  return kDTypes[static_cast<int>(dtype)].name;
}
constexpr DTypeKind KindOf(DType dtype) {
  return kDTypes[static_cast<int>(dtype)].kind;
}
constexpr bool IsFloat(DType dtype) {
  return KindOf(dtype) == DTypeKind::kFloat;
}

constexpr std::optional<DType> FindDType(std::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (name == info.name) return info.dtype;
  }
  return std::nullopt;
}

constexpr std::optional<DType> FindDType(DTypeKind kind, int size) {
  for (const DTypeInfo& info : kDTypes) {
    if (kind == info.kind && size == info.size) return info.dtype;
  }
  return std::nullopt;
}

template <typename T>
inline constexpr bool kIsHalf =
    std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <typename T>
inline constexpr bool kIsFloat = kIsHalf<T> || std::is_floating_point_v<T>;
template <typename T>
inline constexpr bool kIsElement = kIsHalf<T> ||
                                   (std::is_arithmetic_v<T> &&
                                    !std::is_same_v<T, long double>);

template <typename T>
constexpr DType DTypeOf() {
  static_assert(kIsElement<T>, "not one of the 13 element types");
  if (std::is_same_v<T, BFloat16>) return DType::kBFloat16;
  if (std::is_same_v<T, bool>) return DType::kBool;
  if (kIsFloat<T>) return *FindDType(DTypeKind::kFloat, sizeof(T));
  return *FindDType(
      std::is_signed_v<T> ? DTypeKind::kSigned : DTypeKind::kUnsigned,
      sizeof(T));
}
template <typename T>
inline constexpr DType kDTypeOf = DTypeOf<std::remove_cv_t<T>>();

// Calls `visit` with a zero of the C++ type that `dtype` stands for.
//
//   VisitDType(dtype, [](auto zero) { return sizeof(zero); });
template <typename Visitor>
constexpr decltype(auto) VisitDType(DType dtype, Visitor&& visit) {
  // clang-format off
  switch (dtype) {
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
    case DType::kFloat64: break;
  }
  // clang-format on
  return visit(double{});
}

}  // namespace axisfold

#endif  // AXISFOLD_DTYPE_H_
