// GoogleTest assertions about a Status.

#ifndef AXISFOLD_TESTS_SUPPORT_ASSERTIONS_H_
#define AXISFOLD_TESTS_SUPPORT_ASSERTIONS_H_

#include <gtest/gtest.h>

#include <string_view>

#include "axisfold/status.h"

namespace axisfold::test {

inline testing::AssertionResult IsOk(const Status& status) {
  return testing::AssertionResult(status.ok()) << status.message();
}

// Whether it failed with `code`, and a message that holds `cause`.
inline testing::AssertionResult Fails(const Status& status, StatusCode code,
                                      std::string_view cause = {}) {
  const std::string_view message = status.message();
  return testing::AssertionResult(status.code() == code && !message.empty() &&
                                  message.find(cause) != message.npos)
         << "code " << static_cast<int>(status.code()) << ": " << message;
}

}  // namespace axisfold::test

#define ASSERT_OK(status) ASSERT_TRUE(::axisfold::test::IsOk(status))
#define EXPECT_OK(status) EXPECT_TRUE(::axisfold::test::IsOk(status))

#endif  // AXISFOLD_TESTS_SUPPORT_ASSERTIONS_H_
