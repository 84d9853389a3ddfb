#include "tools/reduce_tool/input/formats.h"

#include <algorithm>

#include "axisfold/npy.h"
#include "sdk/byte_order.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/npz.h"
#include "tools/reduce_tool/input/safetensors.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

// `stored` is dense, in either order of axes.
StatusOr<Array> InHostOrder(const Array& stored, bool byte_swapped) {
  if (!byte_swapped) return stored;
  const TensorSpec& spec = stored.view.spec();
  const std::string_view data(static_cast<const char*>(stored.view.data()),
                              spec.dense_bytes());
  Spool spool;
  std::string chunk;
  while (spool.size() < spec.dense_bytes()) {
    chunk = data.substr(spool.size(), kChunkBytes);
    internal::SwapBytes(chunk.data(), chunk.size(), SizeOf(spec.dtype));
    AXISFOLD_RETURN_IF_ERROR(spool.Append(chunk));
    ShowProgress("swapping", spool.size(), data.size());
  }
  AXISFOLD_ASSIGN_OR_RETURN(const Bytes swapped, std::move(spool).Finish());
  return Array{{swapped.view.data(), spec}, swapped.owner};
}

StatusOr<Array> DecodeNpy(const Bytes& file) {
  AXISFOLD_ASSIGN_OR_RETURN(const NpyLayout layout,
                            ParseNpyHeader(file.view, file.view.size()));
  const TensorView view(file.view.data() + layout.data_offset, layout.spec);
  return InHostOrder({view, file.owner}, layout.byte_swapped);
}

StatusOr<Array> DecodeRaw(const Bytes& file, DType dtype, const Dims& given) {
  const auto size = static_cast<int64_t>(file.view.size());
  Dims shape = given;
  const int open = std::find(given.begin(), given.end(), -1) - given.begin();
  if (open < shape.size()) shape[open] = 1;
  AXISFOLD_RETURN_IF_ERROR(TensorSpec(dtype, shape).Validate());
  const int64_t unit = TensorSpec(dtype, shape).dense_bytes();
  if (open < shape.size() && unit > 0) shape[open] = size / unit;

  const TensorSpec spec(dtype, shape);
  if (spec.dense_bytes() != size) {
    return InvalidData(dtype, " of shape ", given, " needs ",
                       open < shape.size() ? "a multiple of " : "", unit,
                       " bytes, but there are ", size);
  }
  return Array{{file.view.data(), spec}, file.owner};
}

StatusOr<std::vector<Member>> NpzMembers(const Bytes& file) {
  AXISFOLD_ASSIGN_OR_RETURN(NpzArchive opened, NpzArchive::Open(file));
  const auto archive = std::make_shared<const NpzArchive>(std::move(opened));
  std::vector<Member> members;
  for (const NpzArchive::Entry& entry : archive->entries()) {
    const auto decode = [archive,
                         &entry](Executor& executor) -> StatusOr<Array> {
      AXISFOLD_ASSIGN_OR_RETURN(const Bytes npy,
                                archive->Read(entry.index, executor));
      return DecodeNpy(npy);
    };
    members.push_back({entry.name, decode});
  }
  return members;
}

StatusOr<std::vector<Member>> SafetensorsMembers(const Bytes& file) {
  AXISFOLD_ASSIGN_OR_RETURN(auto entries, ListSafetensors(file.view));
  std::vector<Member> members;
  members.reserve(entries.size());
  for (SafetensorsEntry& entry : entries) {
    Member& member = members.emplace_back();
    member.name = std::move(entry.name);
    member.decode = [file,
                     entry = std::move(entry)](Executor&) -> StatusOr<Array> {
      AXISFOLD_ASSIGN_OR_RETURN(const TensorView view,
                                ViewSafetensor(file.view, entry));
      return InHostOrder({view, file.owner}, internal::kBigEndianHost);
    };
  }
  return members;
}

}  // namespace

Member NpyMember(const Bytes& file) {
  return {"", [file](Executor&) { return DecodeNpy(file); }};
}

Member RawMember(const Bytes& file, DType dtype, const Dims& shape) {
  return {"", [=](Executor&) { return DecodeRaw(file, dtype, shape); }};
}

bool LooksLikeArchive(std::string_view head) {
  return LooksLikeZip(head) || LooksLikeSafetensors(head);
}

StatusOr<std::vector<Member>> ArchiveMembers(const Bytes& file) {
  return LooksLikeSafetensors(file.view) ? SafetensorsMembers(file)
                                         : NpzMembers(file);
}

Status UnknownFormat(std::string_view head) {
  if (head.empty()) return InvalidData("it is empty");
  if (StartsWith(kNpyMagic, head)) return InvalidData("truncated .npy file");
  if (StartsWith(head, "\x1F\x8B\x08")) {
    return InvalidData("it is gzipped; use `zcat FILE | reduce_tool OP -`");
  }
  if (StartsWith(head, "version https://git-lfs")) {
    return InvalidData("it is a Git LFS pointer; `git lfs pull` gets the data");
  }
  return InvalidData(
      "not a .npy, .npz or .safetensors file; a raw dump needs "
      "--dtype and --shape");
}

}  // namespace axisfold::tool
