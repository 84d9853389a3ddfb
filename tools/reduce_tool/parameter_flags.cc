#include "tools/reduce_tool/parameter_flags.h"

#include <deque>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "tools/reduce_tool/errors.h"

// `largest` is on by default, so the switch that people need is its opposite.
DEFINE_bool(smallest, false, "take the smallest, not the largest");

namespace axisfold::tool {
namespace {

// gflags points into these.
ReduceDescriptor given;
ReduceDescriptor defaults;
std::deque<std::string> descriptions;

template <typename T>
std::string Description(const ParameterInfo<T>& parameter) {
  std::ostringstream text;
  text << parameter.help;
  if (parameter.passing != Passing::kRequired) {
    text << " (default: " << std::boolalpha << defaults.*parameter.member
         << ")";
  }
  return text.str();
}

template <typename T>
FlagInfo DefineFlag(const ParameterInfo<T>& parameter) {
  const auto applies_to = [ops = parameter.ops](const Command& command) {
    return command.op != nullptr && ops.has(command.op->op);
  };
  if (parameter.name == std::string_view("largest")) {
    return {"smallest", nullptr, applies_to};
  }
  [[maybe_unused]] const gflags::FlagRegisterer registerer(
      parameter.name, descriptions.emplace_back(Description(parameter)).c_str(),
      __FILE__, &(given.*parameter.member), &(defaults.*parameter.member));
  const char* placeholder = std::is_integral_v<T> ? "N" : "X";
  return {parameter.name, std::is_same_v<T, bool> ? nullptr : placeholder,
          applies_to};
}

}  // namespace

std::vector<FlagInfo> DefineParameterFlags() {
  std::vector<FlagInfo> flags;
  ForEachParameter(
      [&](const auto& parameter) { flags.push_back(DefineFlag(parameter)); });
  return flags;
}

Status ReadParameterFlags(ReduceDescriptor* descriptor) {
  Status status;
  ForEachParameter([&](const auto& parameter) {
    descriptor->*parameter.member = given.*parameter.member;
    if (status.ok() && parameter.passing == Passing::kRequired &&
        parameter.ops.has(descriptor->op) && !WasGiven(parameter.name)) {
      status =
          InvalidArgument(NameOf(descriptor->op), " needs --", parameter.name);
    }
  });
  descriptor->largest = !FLAGS_smallest;
  return status;
}

}  // namespace axisfold::tool
