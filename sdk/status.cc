#include "axisfold/status.h"

#include <new>

namespace axisfold {

Status::Status(StatusCode code, std::string_view message) noexcept
    : code_(code) {
  if (message.empty()) return;
  try {
    message_ = std::make_shared<const std::string>(message);
  } catch (const std::bad_alloc&) {
    message_ = nullptr;
  }
}

const char* Status::message() const {
  if (message_ != nullptr) return message_->c_str();
  if (code_ == StatusCode::kOutOfMemory) return "out of memory";
  return ok() ? "" : "failed, with no memory left to say why";
}

}  // namespace axisfold
