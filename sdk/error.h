// Builds error messages from parts, whatever the host's locale.

#ifndef AXISFOLD_SDK_ERROR_H_
#define AXISFOLD_SDK_ERROR_H_

#include <locale>
#include <new>
#include <ostream>
#include <sstream>

#include "axisfold/dims.h"
#include "axisfold/dtype.h"
#include "axisfold/status.h"

namespace axisfold {

inline std::ostream& operator<<(std::ostream& out, DType dtype) {
  return out << (IsValid(dtype) ? NameOf(dtype) : "an unknown type");
}

// As Python writes a tuple.
inline std::ostream& operator<<(std::ostream& out, const Dims& dims) {
  out << '(';
  for (int i = 0; i < dims.size(); ++i) out << (i > 0 ? ", " : "") << dims[i];
  return out << (dims.size() == 1 ? ",)" : ")");
}

inline Status OutOfMemory() { return {StatusCode::kOutOfMemory, {}}; }

template <typename... Parts>
__attribute__((cold, noinline)) Status Error(StatusCode code,
                                             Parts... parts) noexcept {
  try {
    std::ostringstream message;
    message.imbue(std::locale::classic());
    (message << ... << parts);
    return {code, message.str()};
  } catch (...) {
    return {code, {}};
  }
}

template <typename... Parts>
Status InvalidArgument(const Parts&... parts) {
  return Error(StatusCode::kInvalidArgument, parts...);
}

// Runs code that allocates through the standard library.
template <typename Body>
auto CatchOutOfMemory(const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

}  // namespace axisfold

#endif  // AXISFOLD_SDK_ERROR_H_
