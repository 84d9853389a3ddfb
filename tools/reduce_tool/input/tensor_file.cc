#include "tools/reduce_tool/input/tensor_file.h"

#include <fnmatch.h>
#include <glog/logging.h>

#include <algorithm>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

constexpr size_t kMaxListedNames = 100;

// Escaped already, since a NUL would end the message.
std::string Quoted(const Member& member) {
  return "'" + Printable(member.name) + "'";
}

std::string ListNames(const std::vector<const Member*>& members) {
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(members.size(), kMaxListedNames); ++i) {
    names.push_back(Quoted(*members[i]));
  }
  if (names.size() < members.size()) {
    names.push_back("and " + std::to_string(members.size() - names.size()) +
                    " more, which `reduce_tool stats` lists");
  }
  return Join(names, ", ");
}

template <typename Predicate>
std::vector<const Member*> Filter(const std::vector<Member>& members,
                                  const Predicate& wanted) {
  std::vector<const Member*> kept;
  for (const Member& member : members) {
    if (wanted(member.name)) kept.push_back(&member);
  }
  return kept;
}

bool AnyName(const std::string& /*name*/) { return true; }

}  // namespace

StatusOr<TensorFile> TensorFile::Open(const std::string& path,
                                      const InputOptions& options) {
  const auto limit = [&](std::string_view head) {
    return StreamLimit(head, path, options.raw);
  };
  AXISFOLD_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path, limit));
  TensorFile file(std::move(input), options);
  AXISFOLD_ASSIGN_OR_RETURN(
      file.contents_,
      About(file.name(), ListContents(file.input_.bytes(), path, options.raw)));
  if (!file.is_archive()) file.contents_.members[0].name = file.name();
  file.Select();
  return file;
}

void TensorFile::Select() {
  if (!is_archive() || !options_->name) {
    selected_ = Filter(contents_.members, AnyName);
    return;
  }
  NoteEffect(options_->name_flag);
  const std::string& wanted = *options_->name;
  selected_ = Filter(contents_.members,
                     [&](const std::string& name) { return name == wanted; });
  if (!selected_.empty()) return;
  selected_ = Filter(contents_.members, [&](const std::string& name) {
    return name + ".npy" == wanted ||
           fnmatch(wanted.c_str(), name.c_str(), 0) == 0;
  });
}

Status TensorFile::CheckSomeSelected() const {
  if (!selected_.empty()) return {};
  if (contents_.members.empty())
    return InvalidData(name(), " holds no tensors");
  return InvalidArgument(name(), " has no tensor named '", *options_->name,
                         "'; it holds ",
                         ListNames(Filter(contents_.members, AnyName)));
}

StatusOr<const Member*> TensorFile::OnlySelected() const {
  AXISFOLD_RETURN_IF_ERROR(CheckSomeSelected());
  if (selected_.size() == 1) return selected_[0];
  return InvalidArgument(name(), " holds ", selected_.size(), " tensors",
                         options_->name ? " that match" : "",
                         "; pick one with --", options_->name_flag, ": ",
                         ListNames(selected_));
}

StatusOr<Array> TensorFile::Load(const Member& member,
                                 Executor& executor) const {
  AXISFOLD_ASSIGN_OR_RETURN(Array array,
                            About(Describe(member), member.decode(executor)));
  AXISFOLD_ASSIGN_OR_RETURN(array.view,
                            About(Describe(member) + ": --slice",
                                  Subscripted(array.view, options_->slice)));
  VLOG(1) << Printable(Describe(member)) << ": " << NameOf(array.view.dtype())
          << ", shape " << array.view.shape() << ", byte strides "
          << array.view.spec().byte_strides;
  return array;
}

std::string TensorFile::Describe(const Member& member) const {
  return is_archive() ? name() + ": " + Quoted(member) : name();
}

}  // namespace axisfold::tool
