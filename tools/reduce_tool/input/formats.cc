#include "tools/reduce_tool/input/formats.h"

#include <algorithm>
#include <limits>

#include "axisfold/npy.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/input/foreign_formats.h"
#include "tools/reduce_tool/input/npy.h"
#include "tools/reduce_tool/input/npz.h"
#include "tools/reduce_tool/input/onnx_tensor.h"
#include "tools/reduce_tool/input/safetensors.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

int64_t Length(const Bytes& file) { return file.view.size(); }

StatusOr<Array> DecodeRaw(const Bytes& file, DType dtype, const Dims& given) {
  const int64_t size = Length(file);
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
  const bool is_flat = given.size() == 1 && open == 0;
  return Array{{file.view.data(), spec}, file.owner, std::nullopt, is_flat};
}

Contents RawContents(const Bytes& file, const RawOptions& raw) {
  NoteEffect("dtype");
  NoteEffect("shape");
  const auto decode = [file, raw](Executor&) {
    return DecodeRaw(file, *raw.dtype, raw.shape);
  };
  return {{{"", decode, Length(file)}}};
}

StatusOr<Contents> NpyContents(const Bytes& file) {
  Contents contents;
  for (const std::string_view part : SplitNpy(file.view)) {
    const Bytes array{part, file.owner};
    const auto decode = [array](Executor&) { return DecodeNpy(array); };
    contents.members.push_back(
        {std::to_string(contents.members.size()), decode, Length(array)});
  }
  contents.is_archive = contents.members.size() > 1;
  return contents;
}

StatusOr<Contents> OnnxContents(const Bytes& file) {
  const auto decode = [file](Executor&) { return DecodeOnnxTensor(file); };
  return Contents{{{"", decode, Length(file)}}};
}

StatusOr<Contents> NpzContents(const Bytes& file) {
  AXISFOLD_ASSIGN_OR_RETURN(NpzArchive opened, NpzArchive::Open(file));
  const auto archive = std::make_shared<const NpzArchive>(std::move(opened));
  Contents contents{{}, true};
  for (const NpzArchive::Entry& entry : archive->entries()) {
    const auto decode = [archive,
                         &entry](Executor& executor) -> StatusOr<Array> {
      AXISFOLD_ASSIGN_OR_RETURN(const Bytes npy,
                                archive->Read(entry.index, executor));
      if (entry.is_named_npy || StartsWith(npy.view, kNpyMagic)) {
        return DecodeNpy(npy);
      }
      const Opaque other{InvalidData("not a .npy file"),
                         LooksLikeText(npy.view), "", npy.view};
      return Array{{}, npy.owner, other};
    };
    contents.members.push_back({entry.name, decode, entry.bytes});
  }
  return contents;
}

StatusOr<Contents> SafetensorsContents(const Bytes& file) {
  AXISFOLD_ASSIGN_OR_RETURN(auto entries, ListSafetensors(file.view));
  Contents contents{{}, true};
  contents.members.reserve(entries.size());
  for (SafetensorsEntry& entry : entries) {
    Member& member = contents.members.emplace_back();
    member.name = std::move(entry.name);
    member.bytes = std::clamp<int64_t>(
        entry.data_offsets[1] - entry.data_offsets[0], 0, Length(file));
    member.decode = [file, entry = std::move(entry)](Executor&) {
      return DecodeSafetensor(file, entry);
    };
  }
  return contents;
}

using Lister = StatusOr<Contents> (*)(const Bytes& file);

// Null if the file has none of the formats that are read.
Lister FindLister(std::string_view head, const RawOptions& raw) {
  if (StartsWith(head, kNpyMagic)) return NpyContents;
  if (LooksLikeSafetensors(head)) return SafetensorsContents;
  if (LooksLikeZip(head)) return NpzContents;
  return !raw.forced && LooksLikeOnnxTensor(head) ? OnnxContents : nullptr;
}

Status CheckIsRawDump(std::string_view head, const std::string& path,
                      const RawOptions& raw) {
  if (raw.forced) return {};
  if (const auto foreign = DescribeForeignFormat(head, path)) {
    return InvalidData(
        "it is ", *foreign,
        raw.dtype ? " (--raw reads its bytes all the same)" : "");
  }
  if (raw.dtype) return {};
  if (head.empty()) return InvalidData("it is empty");
  if (StartsWith(kNpyMagic, head)) return InvalidData("truncated .npy file");
  return InvalidData(
      "not a .npy, .npz, .safetensors or ONNX tensor file",
      raw.possible ? "; a raw dump needs --dtype and --shape" : "");
}

}  // namespace

StatusOr<Contents> ListContents(const Bytes& file, const std::string& path,
                                const RawOptions& raw) {
  if (const Lister list = FindLister(file.view, raw)) {
    StatusOr<Contents> contents = list(file);
    if (contents.ok() || !raw.forced) return contents;
  }
  AXISFOLD_RETURN_IF_ERROR(CheckIsRawDump(file.view, path, raw));
  return RawContents(file, raw);
}

StatusOr<int64_t> StreamLimit(std::string_view head, const std::string& path,
                              const RawOptions& raw) {
  constexpr int64_t kUnknown = std::numeric_limits<int64_t>::max();
  if (FindLister(head, raw) != nullptr) return kUnknown;
  AXISFOLD_RETURN_IF_ERROR(CheckIsRawDump(head, path, raw));
  const TensorSpec spec(*raw.dtype, raw.shape);
  return spec.Validate().ok() ? spec.dense_bytes() : kUnknown;
}

}  // namespace axisfold::tool
