// --help and --version. The lists come from the tables that parsing uses.

#include <utility>

#include "axisfold/simd_target.h"
#include "sdk/file.h"
#include "tools/reduce_tool/commands/commands.h"

namespace axisfold::tool {
namespace {

constexpr size_t kHelpWidth = 80;
constexpr size_t kTermWidth = 22;

constexpr char kUsage[] = R"(Usage: reduce_tool OP FILE [FLAGS]
       reduce_tool OP --combine FILE... [FLAGS]
       reduce_tool stats FILE... [FLAGS]
       reduce_tool compare A B [FLAGS]
       reduce_tool --help | --version

Reduces, inspects and compares tensors. A FILE is .npy, .npz, .safetensors or the
index of its shards, an ONNX tensor, a raw dump, a folder of these, or - for a
pipe.
)";

constexpr char kExamples[] = R"(
Examples:
  reduce_tool mean image.npy --axes=0,1
  reduce_tool topk logits.npy --k=5
  reduce_tool argmax scores.npy --axes=1 --output=labels.png
  reduce_tool max yolo.bin --dtype=float32 --shape=1,84,-1 --slice=:,4: --axes=1
  reduce_tool mean_std --combine images/*.npy --axes=0,1
  reduce_tool stats model.safetensors
  reduce_tool compare got.npz expected.npz --atol=1e-4
  reduce_tool compare npu/ reference/ --min_cosine=0.99 --output=report.html
  reduce_tool compare logits.npy expected.npy --axes=-1   # top-1 agreement, KL

Exit status: 0 for success, 2 for a usage error, 1 for any other error.
compare gives 0 for a match, 1 for a difference and 2 for trouble.
)";

std::string Entry(const std::string& term, const std::string& meaning) {
  std::string line = "  " + term + " ";
  if (line.size() < kTermWidth) line.resize(kTermWidth, ' ');
  return line + meaning + "\n";
}

std::string Heading(std::string line, const std::vector<std::string>& names) {
  std::string lines = "\n";
  for (size_t i = 0; i < names.size(); ++i) {
    if (line.size() + names[i].size() + 2 > kHelpWidth) {
      lines += std::exchange(line, "   ") + "\n";
    }
    line += " " + names[i] + (i + 1 < names.size() ? "," : "");
  }
  return lines + line;
}

// Names the commands that take a flag, or the ops that do not if they are
// fewer.
std::string ScopeOf(const FlagInfo& flag) {
  std::vector<std::string> with;
  std::vector<std::string> ops_without;
  std::string start = "For ";
  size_t num_ops = 0;
  for (const Command& command : AllCommands()) {
    if (flag.applies_to(command)) {
      with.emplace_back(command.name);
      num_ops += command.op != nullptr ? 1 : 0;
      if (command.op == nullptr) start.append(command.name).append(" and ");
    } else if (command.op != nullptr) {
      ops_without.emplace_back(command.name);
    }
  }
  if (with.size() == AllCommands().size()) return "\nFlags";
  if (ops_without.empty()) return "\n" + start + "every op";
  return ops_without.size() < num_ops
             ? Heading(start + "every op but", ops_without)
             : Heading("For", with);
}

std::string HelpText() {
  std::string text = std::string(kUsage) + "\nOps and commands:\n";
  for (const Command& command : AllCommands()) {
    text += Entry(command.name, command.summary);
  }
  std::string scope;
  for (const FlagInfo& flag : AllFlags()) {
    if (ScopeOf(flag) != scope) {
      scope = ScopeOf(flag);
      text += scope + ":\n";
    }
    std::string term = std::string("--") + flag.name;
    if (flag.placeholder != nullptr) term.append("=").append(flag.placeholder);
    text +=
        Entry(term, gflags::GetCommandLineFlagInfoOrDie(flag.name).description);
  }
  std::vector<std::string> types;
  for (const DTypeInfo& type : kDTypes) types.emplace_back(type.name);
  return text + Heading("Types:", types) + "\n" + kExamples;
}

StatusOr<ExitCode> Print(const std::string& text) {
  AXISFOLD_RETURN_IF_ERROR(Destination().Write([&](std::FILE* file) {
    internal::Write(file, text);
    return Status();
  }));
  return kSuccess;
}

}  // namespace

StatusOr<ExitCode> RunHelp() { return Print(HelpText()); }

StatusOr<ExitCode> RunVersion() {
  return Print(std::string("reduce_tool " AXISFOLD_VERSION " (Axisfold, ") +
               ActiveSimdTarget() + " kernels)\n");
}

}  // namespace axisfold::tool
