// How every call reports failure. The library never aborts, prints or throws.

#ifndef AXISFOLD_STATUS_H_
#define AXISFOLD_STATUS_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "axisfold/export.h"

namespace axisfold {

enum class StatusCode {
  kOk,
  kInvalidArgument,  // A shape, size or parameter that the call cannot take.
  kInvalidAxis,      // An axis that is repeated or out of range.
  kInvalidType,      // An element type that the call cannot take.
  kUnsupported,      // Valid, but not on this back end.
  kOutOfMemory,
  kInvalidData,  // A damaged file or saved state.
  kIoError,      // The system or a device failed.
};

class [[nodiscard]] Status {
 public:
  Status() = default;
  // Keeps the code alone if there is no memory for the message.
  AXISFOLD_API Status(StatusCode code, std::string_view message) noexcept;

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  // One line that names the cause; empty when ok. Lives as long as the Status.
  AXISFOLD_API const char* message() const;

 private:
  StatusCode code_ = StatusCode::kOk;
  std::shared_ptr<const std::string> message_;
};

// A value, or the reason that there is none.
//
//   auto plan = ReducePlan::Create(descriptor, spec);
//   if (!plan.ok()) return plan.status();
template <typename T>
class [[nodiscard]] StatusOr {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  StatusOr(const T& value) : value_(value) {}
  StatusOr(T&& value) : value_(std::move(value)) {}
  StatusOr(Status error) : status_(std::move(error)) {}
  // NOLINTEND(google-explicit-constructor)

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }

  // These require ok().
  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace axisfold

#define AXISFOLD_RETURN_IF_ERROR(expression)           \
  do {                                                 \
    ::axisfold::Status axisfold_status = (expression); \
    if (!axisfold_status.ok()) return axisfold_status; \
  } while (false)

#endif  // AXISFOLD_STATUS_H_
