// The command line's words and flags. gflags holds and converts the values, but
// the loop over argv is ours: its own would exit with 1, and accept its own and
// glog's flags. request.h gives the values their meaning.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_FLAGS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_FLAGS_H_

#include <gflags/gflags.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "axisfold/reduce_op.h"
#include "axisfold/status.h"

DECLARE_string(name);
DECLARE_string(slice);
DECLARE_string(dtype);
DECLARE_string(shape);
DECLARE_bool(raw);
DECLARE_string(output);
DECLARE_string(format);
DECLARE_int32(threads);
DECLARE_bool(verbose);
DECLARE_string(axes);
DECLARE_bool(keep_dims);
DECLARE_string(out_dtype);
DECLARE_string(index_dtype);
DECLARE_string(where);
DECLARE_string(where_name);
DECLARE_bool(skip_nan);
DECLARE_bool(combine);
DECLARE_string(backend);
DECLARE_double(scale);
DECLARE_int32(zero_point);
DECLARE_double(out_scale);
DECLARE_int32(out_zero_point);
DECLARE_bool(histogram);
DECLARE_int32(bins);
DECLARE_double(atol);
DECLARE_double(rtol);
DECLARE_double(min_cosine);
DECLARE_double(min_sqnr);
DECLARE_string(map);
DECLARE_string(transpose);
DECLARE_bool(skip_unpaired);
DECLARE_string(sort);
DECLARE_string(order);
DECLARE_bool(wide);
DECLARE_string(range);
DECLARE_bool(log);
DECLARE_int32(zoom);

namespace axisfold::tool {

// The first word of the command line.
struct Command {
  enum Kind { kOp, kStats, kCompare, kHelp, kVersion };

  Kind kind;
  const char* name;
  const char* summary;
  const OpInfo* op = nullptr;
};

// Every op, then stats and compare.
std::vector<Command> AllCommands();

struct FlagInfo {
  const char* name;
  const char* placeholder;  // For --help; null if the flag is a switch.
  std::function<bool(const Command&)> applies_to;
  // If only some inputs give the flag an effect: what to say when none did.
  const char* if_idle = nullptr;
};

// In the order of --help.
const std::vector<FlagInfo>& AllFlags();

bool WasGiven(const char* flag);

// An error if `flag` was given without `needed`.
Status CheckNeeds(const char* flag, const char* needed);

// A flag takes effect or is a usage error. Code that acts on one that has an
// `if_idle` says so, from any thread, and a command checks before it writes.
void NoteEffect(std::string_view flag);
Status CheckFlagsHadEffect();

struct CommandLine {
  Command command;
  std::vector<std::string> files;
};

// Sets the flags, and checks that each applies to the command.
StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& words);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_FLAGS_H_
