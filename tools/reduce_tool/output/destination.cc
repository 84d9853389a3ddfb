#include "tools/reduce_tool/output/destination.h"

#include <unistd.h>

#include "sdk/file.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {

Status Destination::Write(const std::function<Status(std::FILE*)>& fill) const {
  ClearProgress();
  const auto fill_unless_terminal = [&](std::FILE* file) {
    if (IsTextual(format) || isatty(fileno(file)) == 0) return fill(file);
    return InvalidArgument("will not write binary data to a terminal");
  };
  if (!is_stdout()) return internal::ReplaceFile(path, fill_unless_terminal);
  AXISFOLD_RETURN_IF_ERROR(fill_unless_terminal(stdout));
  return internal::Flush(stdout, "standard output");
}

void PrintNote(std::string_view message) {
  ClearProgress();
  internal::Write(stderr, ErrorLine(message));
}

void PrintError(const Status& error) { PrintNote(error.message()); }

}  // namespace axisfold::tool
