// A parameter type for the named functions. A plain bool or number would also
// take an argument that was meant for another place, such as the output type in
// FastDeploy's ArgMax(x, &out, {axis}, FDDataType::INT32).

#ifndef AXISFOLD_DETAIL_STRICT_H_
#define AXISFOLD_DETAIL_STRICT_H_

#include <type_traits>

namespace axisfold::function {

// A T that is given as a value of its own kind:
//  - a bool as a bool;
//  - an integer as any integer;
//  - a double as any integer or float.
// Enums and pointers are none of these.
template <typename T>
class Strict {
  template <typename From>
  static constexpr bool kAccepts =
      std::is_same_v<From, bool> ==
          std::is_same_v<T, bool>&& std::is_convertible_v<From, T> &&
      !std::is_enum_v<From> &&
      (std::is_floating_point_v<T> || !std::is_floating_point_v<From>);

 public:
  constexpr Strict() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  template <typename From, typename = std::enable_if_t<kAccepts<From>>>
  constexpr Strict(const From& value) : value_(static_cast<T>(value)) {}
  constexpr operator T() const { return value_; }
  // NOLINTEND(google-explicit-constructor)

 private:
  T value_{};
};

}  // namespace axisfold::function

#endif  // AXISFOLD_DETAIL_STRICT_H_
