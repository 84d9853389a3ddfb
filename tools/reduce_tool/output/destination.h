// Where a command's output goes, and in what form.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_DESTINATION_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_DESTINATION_H_

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

#include "axisfold/status.h"

namespace axisfold::tool {

enum class Format { kText, kJson, kCsv, kHtml, kNpy, kNpz, kPng };

constexpr bool IsTextual(Format format) { return format <= Format::kHtml; }

struct Destination {
  bool is_stdout() const { return path == "-" || path == "/dev/stdout"; }

  // A file is written in full or not at all.
  Status Write(const std::function<Status(std::FILE*)>& fill) const;

  std::string path = "-";
  Format format = Format::kText;
};

// One line on stderr.
void PrintNote(std::string_view message);
void PrintError(const Status& error);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_DESTINATION_H_
