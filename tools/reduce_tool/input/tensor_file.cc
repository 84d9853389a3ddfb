#include "tools/reduce_tool/input/tensor_file.h"

#include <fnmatch.h>
#include <glog/logging.h>

#include <algorithm>
#include <filesystem>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/input/folder.h"
#include "tools/reduce_tool/input/name_list.h"
#include "tools/reduce_tool/output/destination.h"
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
  TensorFile file(options);
  file.name_ = NameOfInput(path);
  std::error_code ignored;  // Opening it will give the cause.
  const bool is_folder =
      path != "-" && std::filesystem::is_directory(path, ignored);
  AXISFOLD_ASSIGN_OR_RETURN(file.contents_, is_folder
                                                ? ListFolder(path, options)
                                                : ListSource(path, options));
  if (const auto& others = file.contents_.other_files; !others.empty()) {
    PrintNote(path + ": left out, as no tensor was found in " +
              FirstFew(others));
  }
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
    return name == WithoutExtension(wanted) ||
           fnmatch(wanted.c_str(), name.c_str(), 0) == 0;
  });
}

Status TensorFile::CheckSomeSelected() const {
  if (!selected_.empty()) return {};
  if (contents_.members.empty()) {
    return InvalidData(name(), is_folder() ? " is a directory that" : "",
                       " holds no tensors");
  }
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

StatusOr<Array> TensorFile::Decode(const Member& member,
                                   Executor& executor) const {
  StatusOr<Array> array = member.decode(executor);
  return array.ok() ? array : About(Describe(member), array.status());
}

StatusOr<TensorView> TensorFile::Sliced(const Member& member,
                                        const Array& array) const {
  if (array.opaque) return About(Describe(member), array.opaque->why);
  StatusOr<TensorView> view = Subscripted(array.view, options_->slice);
  if (!view.ok()) return About(Describe(member) + ": --slice", view.status());
  VLOG(1) << Printable(Describe(member)) << ": " << NameOf(view->dtype())
          << ", shape " << view->shape() << ", byte strides "
          << view->spec().byte_strides;
  return view;
}

StatusOr<Array> TensorFile::Load(const Member& member,
                                 Executor& executor) const {
  AXISFOLD_ASSIGN_OR_RETURN(Array array, Decode(member, executor));
  AXISFOLD_ASSIGN_OR_RETURN(array.view, Sliced(member, array));
  return array;
}

std::string TensorFile::Describe(const Member& member) const {
  return is_archive() ? name() + ": " + Quoted(member) : name();
}

}  // namespace axisfold::tool
