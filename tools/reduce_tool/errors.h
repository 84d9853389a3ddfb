// The tool passes errors up as Status, and main turns them into one line.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_ERRORS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_ERRORS_H_

#include <string>
#include <utility>

#include "axisfold/status.h"
#include "sdk/error.h"

// AXISFOLD_ASSIGN_OR_RETURN(const int size, ParseSize(text));
#define AXISFOLD_ASSIGN_OR_RETURN(target, expression) \
  AXISFOLD_ASSIGN_OR_RETURN_AT(__LINE__, target, expression)
#define AXISFOLD_ASSIGN_OR_RETURN_AT(line, target, expression) \
  AXISFOLD_ASSIGN_OR_RETURN_VIA(line, target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define AXISFOLD_ASSIGN_OR_RETURN_VIA(line, target, expression) \
  auto result_##line = (expression);                            \
  if (!result_##line.ok()) return result_##line.status();       \
  target = *std::move(result_##line)
// NOLINTEND(bugprone-macro-parentheses)

namespace axisfold::tool {

template <typename... Parts>
Status InvalidData(const Parts&... parts) {
  return Error(StatusCode::kInvalidData, parts...);
}

// The code of a mistake on the command line that shows only once the files are
// open. It is none of the library's codes.
inline constexpr StatusCode kMisuse{-1};

template <typename... Parts>
Status Misuse(const Parts&... parts) {
  return Error(kMisuse, parts...);
}

// Says which file, member or flag an error is about.
inline Status About(const std::string& subject, const Status& status) {
  if (status.ok()) return status;
  return {status.code(), subject + ": " + status.message()};
}

template <typename T>
StatusOr<T> About(const std::string& subject, StatusOr<T> result) {
  if (result.ok()) return result;
  return About(subject, result.status());
}

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_ERRORS_H_
