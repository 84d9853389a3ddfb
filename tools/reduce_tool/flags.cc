#include "tools/reduce_tool/flags.h"

#include <deque>
#include <mutex>
#include <set>

#include "axisfold/inspect.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/parameter_flags.h"
#include "tools/reduce_tool/spelling.h"

DEFINE_string(name, "",
              "a member of an archive, or a pattern such as '*.bias'");
DEFINE_string(slice, "", "take part of each tensor first, as in ':,4:,::2'");
DEFINE_string(dtype, "", "the element type of a raw dump");
DEFINE_string(shape, "-1", "the shape of a raw dump; one extent may be -1");
DEFINE_bool(raw, false, "it is a dump, even if it starts like a known format");
DEFINE_string(output, "-",
              "write .npy, .npz, .png, .json, .csv, .txt or .html");
DEFINE_string(format, "text", "text, json, csv, npy, npz, png or html");
DEFINE_int32(threads, 0, "how many threads (default: the available cores)");
DEFINE_bool(verbose, false,
            "log what is read, the schedule, and the steps' times");
DEFINE_string(axes, "",
              "such as 0,-1 (default: all, or -1 if the axis stays); for "
              "compare, those of the classes");
DEFINE_bool(keep_dims, false, "keep the reduced axes, with extent 1");
DEFINE_string(out_dtype, "", "the result's type, if not the op's own");
DEFINE_string(index_dtype, "int64", "int64 (the default), int32 or uint8");
DEFINE_string(where, "", "leave out the elements where this mask is zero");
DEFINE_string(where_name, "", "the mask's name, if it is in an archive");
DEFINE_bool(skip_nan, false, "leave out NaN");
DEFINE_bool(combine, false, "reduce all the files as one data set");
DEFINE_string(backend, "auto", "auto, eigen, simd or opencl");
DEFINE_double(scale, 1, "an integer q stands for (q - zero_point) * scale");
DEFINE_int32(zero_point, 0, "the input's zero point");
DEFINE_double(out_scale, 1, "requantise the result with this scale");
DEFINE_int32(out_zero_point, 0, "and this zero point");
DEFINE_bool(histogram, false, "also draw the distribution");
DEFINE_int32(bins, 20, "how many bins the histogram has (default: 20)");
DEFINE_double(atol, axisfold::Tolerance().atol,
              "absolute tolerance (default: 1e-8)");
DEFINE_double(rtol, axisfold::Tolerance().rtol,
              "relative to B (default: 1e-5, and 0 for integers)");
DEFINE_double(min_cosine, 0, "a tensor matches if its cosine is at least this");
DEFINE_double(min_sqnr, 0, "the same for its SQNR, in dB");
DEFINE_string(map, "",
              "pairs of names that differ: A's, then B's, on each line");
DEFINE_string(transpose, "", "permute A's tensors of this rank, as in 0,3,1,2");
DEFINE_bool(skip_unpaired, false, "leave out tensors that only one side has");
DEFINE_string(sort, "", "the worst first, by sqnr_db, cosine, max_abs, ...");
DEFINE_string(order, "",
              "of the layers: name, time, or a file that lists them");
DEFINE_bool(wide, false, "text with every column and digit");
DEFINE_string(range, "", "the values at the ends of a heat map's colours");
DEFINE_bool(log, false, "a heat map on a logarithmic scale");
DEFINE_int32(zoom, 1, "N by N pixels for each element");

namespace axisfold::tool {
namespace {

std::mutex effects_mutex;
std::set<std::string_view> flags_with_effect;

bool Any(const Command& /*command*/) { return true; }

template <Command::Kind kKind>
bool Is(const Command& command) {
  return command.kind == kKind;
}

template <OpTrait kTrait>
bool OpWith(const Command& command) {
  return command.op != nullptr && command.op->has(kTrait);
}

template <OpForm... kForms>
bool OpOfForm(const Command& command) {
  return command.op != nullptr && ((command.op->form == kForms) || ...);
}

bool OpWithIndex(const Command& command) {
  return command.op != nullptr && command.op->has_index();
}

template <bool (*kApplies)(const Command&)>
bool OrCompare(const Command& command) {
  return kApplies(command) || command.kind == Command::kCompare;
}

bool OpWithPicture(const Command& command) {
  return command.op != nullptr && command.op->num_results() == 1;
}

bool OpWithHeatMap(const Command& command) {
  return OpWithPicture(command) && !command.op->has_index();
}

// NumPy's and PyTorch's words, and short forms.
std::string WithoutAlias(const std::string& typed) {
  constexpr std::pair<const char*, const char*> kAliases[] = {
      {"axis", "axes"},          {"dim", "axes"},
      {"keepdim", "keep_dims"},  {"indextype", "index_dtype"},
      {"largest", "nosmallest"}, {"o", "output"},
      {"out", "output"},         {"v", "verbose"},
      {"minsqnrdb", "min_sqnr"}};
  for (const auto& [alias, name] : kAliases) {
    if (Canonical(typed) == alias) return name;
  }
  return typed;
}

struct TypedFlag {
  const FlagInfo* info;
  bool negated;
};

StatusOr<TypedFlag> FindFlag(const std::string& typed) {
  const std::string name = WithoutAlias(typed);
  std::vector<std::string> names;
  for (const FlagInfo& flag : AllFlags()) {
    if (flag.placeholder == nullptr &&
        Canonical(name) == "no" + Canonical(flag.name)) {
      return TypedFlag{&flag, true};
    }
    names.push_back(std::string("--") + flag.name);
  }
  AXISFOLD_ASSIGN_OR_RETURN(const size_t index, Choose("flag", name, names));
  return TypedFlag{&AllFlags()[index], false};
}

bool IsTruthValue(const std::string& word) {
  return Canonical(word) == "true" || Canonical(word) == "false";
}

Status SetFlag(const TypedFlag& flag, const std::string& value) {
  const char* name = flag.info->name;
  const auto before = gflags::GetCommandLineFlagInfoOrDie(name);
  if (gflags::SetCommandLineOption(name, value.c_str()).empty()) {
    const char* expected = before.type == "bool"     ? "true or false"
                           : before.type == "double" ? "a number"
                                                     : "an integer";
    return InvalidArgument("--", name, " takes ", expected, ", not '", value,
                           "'");
  }
  std::string now;
  gflags::GetCommandLineOption(name, &now);
  if (flag.negated) {
    now = now == "true" ? "false" : "true";
    gflags::SetCommandLineOption(name, now.c_str());
  }
  if (before.is_default || now == before.current_value) return {};
  return InvalidArgument("--", name, " is given twice, as '",
                         before.current_value, "' and '", now, "'");
}

// Takes the value from `rest` if `word` does not hold it.
Status TakeFlag(const std::string& word, std::deque<std::string>& rest) {
  const size_t equals = word.find('=');
  AXISFOLD_ASSIGN_OR_RETURN(const TypedFlag flag,
                            FindFlag(word.substr(0, equals)));
  if (equals != std::string::npos) {
    return SetFlag(flag, word.substr(equals + 1));
  }
  if (flag.info->placeholder == nullptr) {
    if (rest.empty() || !IsTruthValue(rest[0])) return SetFlag(flag, "true");
  } else if (rest.empty() || StartsWith(rest[0], "--")) {
    return InvalidArgument("--", flag.info->name, " needs a value");
  }
  const std::string value = rest[0];
  rest.pop_front();
  return SetFlag(flag, value);
}

StatusOr<Command> FindCommand(const std::string& typed) {
  const std::vector<Command> commands = AllCommands();
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.name);
  AXISFOLD_ASSIGN_OR_RETURN(const size_t index, Choose("op", typed, names));
  return commands[index];
}

std::vector<FlagInfo> ListFlags() {
  std::vector<FlagInfo> flags = {
      {"name", "NAME", Any,
       "it picks from an archive, and each input is one unnamed tensor"},
      {"slice", "SLICE", Any},
      {"dtype", "TYPE", Any,
       "it describes raw dumps, and each input has its own type; an op's "
       "--out_dtype sets that of its result"},
      {"shape", "SHAPE", Any, "no input is a raw dump"},
      {"raw", nullptr, Any},
      {"output", "FILE", Any},
      {"format", "FORMAT", Any},
      {"threads", "N", Any},
      {"verbose", nullptr, Any},
      {"where", "FILE", OrCompare<Is<Command::kOp>>,
       "the mask fits the shape of no tensor"},
      {"where_name", "NAME", OrCompare<Is<Command::kOp>>,
       "the mask is one unnamed tensor"},
      {"out_dtype", "TYPE", Is<Command::kOp>},
      {"skip_nan", nullptr, Is<Command::kOp>},
      {"backend", "NAME", Is<Command::kOp>},
      {"axes", "AXES",
       OrCompare<OpOfForm<OpForm::kReduce, OpForm::kMap, OpForm::kTopK>>,
       "no pair of tensors has these axes"},
      {"keep_dims", nullptr, OpOfForm<OpForm::kReduce>},
      {"combine", nullptr, OpWith<kAccumulates>},
      {"index_dtype", "TYPE", OpWithIndex},
      {"scale", "X", OrCompare<OpWith<kTakesQuantized>>,
       "A has no integer tensor to dequantise (in archives, none whose "
       "reference is a float)"},
      {"zero_point", "N", OrCompare<OpWith<kTakesQuantized>>},
      {"out_scale", "X", OpWith<kTakesQuantized>},
      {"out_zero_point", "N", OpWith<kTakesQuantized>},
  };
  const std::vector<FlagInfo> parameters = DefineParameterFlags();
  const std::vector<FlagInfo> rest = {
      {"zoom", "N", OpWithPicture},
      {"range", "LOW,HIGH", OpWithHeatMap},
      {"log", nullptr, OpWithHeatMap},
      {"order", "ORDER", OrCompare<Is<Command::kStats>>,
       "it needs an archive or a folder: for `time` a folder, and for a file "
       "one with names that it lists"},
      {"wide", nullptr, OrCompare<Is<Command::kStats>>},
      {"histogram", nullptr, Is<Command::kStats>},
      {"bins", "N", Is<Command::kStats>},
      {"atol", "X", Is<Command::kCompare>},
      {"rtol", "X", Is<Command::kCompare>},
      {"min_cosine", "X", Is<Command::kCompare>},
      {"min_sqnr", "DB", Is<Command::kCompare>},
      {"map", "FILE", Is<Command::kCompare>,
       "no line of it names a tensor of each of two archives"},
      {"transpose", "AXES", Is<Command::kCompare>,
       "A has no paired tensor of that rank"},
      {"skip_unpaired", nullptr, Is<Command::kCompare>,
       "only two archives or folders are paired by name"},
      {"sort", "FIGURE", Is<Command::kCompare>},
  };
  flags.insert(flags.end(), parameters.begin(), parameters.end());
  flags.insert(flags.end(), rest.begin(), rest.end());
  return flags;
}

}  // namespace

std::vector<Command> AllCommands() {
  std::vector<Command> commands;
  for (const OpInfo& op : kOps) {
    commands.push_back({Command::kOp, op.name, op.summary, &op});
  }
  commands.push_back({Command::kStats, "stats",
                      "range, mean, std, NaN, inf and zeros of each tensor"});
  commands.push_back({Command::kCompare, "compare",
                      "how far A is from the reference B, tensor by tensor"});
  return commands;
}

const std::vector<FlagInfo>& AllFlags() {
  static const std::vector<FlagInfo> flags = ListFlags();
  return flags;
}

bool WasGiven(const char* flag) {
  return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default;
}

Status CheckNeeds(const char* flag, const char* needed) {
  if (!WasGiven(flag) || WasGiven(needed)) return {};
  return InvalidArgument("--", flag, " needs --", needed);
}

void NoteEffect(std::string_view flag) {
  const std::lock_guard lock(effects_mutex);
  flags_with_effect.insert(flag);
}

Status CheckFlagsHadEffect() {
  const std::lock_guard lock(effects_mutex);
  for (const FlagInfo& flag : AllFlags()) {
    if (flag.if_idle != nullptr && WasGiven(flag.name) &&
        flags_with_effect.count(flag.name) == 0) {
      return Misuse("--", flag.name, " has no effect: ", flag.if_idle);
    }
  }
  return {};
}

StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& words) {
  std::deque<std::string> rest(words.begin(), words.end());
  std::vector<std::string> plain;
  for (bool flags_ended = false; !rest.empty();) {
    const std::string word = rest[0];
    const std::string canonical = Canonical(word);
    rest.pop_front();
    if (flags_ended || word == "-" || !StartsWith(word, "-")) {
      plain.push_back(word);
    } else if (word == "--") {
      flags_ended = true;
    } else if (canonical == "help" || canonical == "h") {
      plain = {"help"};
      break;
    } else if (canonical == "version") {
      return CommandLine{{Command::kVersion, "version", ""}, {}};
    } else {
      AXISFOLD_RETURN_IF_ERROR(TakeFlag(word, rest));
    }
  }
  if (plain.empty()) {
    return InvalidArgument("give an op and a file; see --help");
  }
  if (plain[0] == "help") return CommandLine{{Command::kHelp, "help", ""}, {}};

  AXISFOLD_ASSIGN_OR_RETURN(const Command command, FindCommand(plain[0]));
  for (const FlagInfo& flag : AllFlags()) {
    if (WasGiven(flag.name) && !flag.applies_to(command)) {
      return InvalidArgument("--", flag.name, " does not apply to ",
                             command.name);
    }
  }
  return CommandLine{command, {plain.begin() + 1, plain.end()}};
}

}  // namespace axisfold::tool
