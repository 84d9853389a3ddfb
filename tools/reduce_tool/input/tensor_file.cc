#include "tools/reduce_tool/input/tensor_file.h"

#include <fnmatch.h>
#include <glog/logging.h>

#include <algorithm>
#include <limits>

#include "axisfold/npy.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/formats.h"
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

StatusOr<int64_t> StreamLimit(std::string_view head,
                              const InputOptions& options) {
  constexpr int64_t kUnknown = std::numeric_limits<int64_t>::max();
  if (StartsWith(head, kNpyMagic) || LooksLikeArchive(head)) return kUnknown;
  if (!options.raw_dtype) return UnknownFormat(head);
  const TensorSpec raw(*options.raw_dtype, options.raw_shape);
  return raw.Validate().ok() ? raw.dense_bytes() : kUnknown;
}

}  // namespace

StatusOr<TensorFile> TensorFile::Open(const std::string& path,
                                      const InputOptions& options) {
  const auto limit = [&](std::string_view head) {
    return StreamLimit(head, options);
  };
  AXISFOLD_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path, limit));
  TensorFile file(std::move(input), options);
  AXISFOLD_RETURN_IF_ERROR(About(file.name(), file.ListMembers()));
  if (!file.is_archive()) file.members_[0].name = file.name();
  file.Select();
  return file;
}

Status TensorFile::ListMembers() {
  const Bytes& bytes = input_.bytes();
  if (StartsWith(bytes.view, kNpyMagic)) {
    kind_ = Kind::kNpy;
    members_ = {NpyMember(bytes)};
    return {};
  }
  if (LooksLikeArchive(bytes.view)) {
    StatusOr<std::vector<Member>> members = ArchiveMembers(bytes);
    if (members.ok()) members_ = std::move(*members);
    // A raw dump may begin like an archive by chance.
    if (members.ok() || !options_->raw_dtype) return members.status();
  }
  if (!options_->raw_dtype) return UnknownFormat(bytes.view);
  kind_ = Kind::kRaw;
  members_ = {RawMember(bytes, *options_->raw_dtype, options_->raw_shape)};
  return {};
}

void TensorFile::Select() {
  if (!is_archive() || !options_->name) {
    selected_ = Filter(members_, AnyName);
    return;
  }
  const std::string& wanted = *options_->name;
  selected_ =
      Filter(members_, [&](const std::string& name) { return name == wanted; });
  if (!selected_.empty()) return;
  selected_ = Filter(members_, [&](const std::string& name) {
    return name + ".npy" == wanted ||
           fnmatch(wanted.c_str(), name.c_str(), 0) == 0;
  });
}

Status TensorFile::CheckSomeSelected() const {
  if (!selected_.empty()) return {};
  if (members_.empty()) return InvalidData(name(), " holds no tensors");
  return InvalidArgument(name(), " has no tensor named '", *options_->name,
                         "'; it holds ", ListNames(Filter(members_, AnyName)));
}

StatusOr<const Member*> TensorFile::OnlySelected(const char* flag) const {
  AXISFOLD_RETURN_IF_ERROR(CheckSomeSelected());
  if (selected_.size() == 1) return selected_[0];
  return InvalidArgument(name(), " holds ", selected_.size(), " tensors",
                         options_->name ? " that match" : "",
                         "; pick one with ", flag, ": ", ListNames(selected_));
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
