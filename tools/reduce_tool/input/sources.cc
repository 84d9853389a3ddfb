#include "tools/reduce_tool/input/sources.h"

#include <unistd.h>

#include <filesystem>
#include <map>
#include <unordered_map>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/npy.h"
#include "tools/reduce_tool/input/shard_index.h"

namespace axisfold::tool {
namespace {

namespace fs = std::filesystem;

// A process can have only so many mappings, and a folder any number of files.
// So a file is opened again for each member, unless it has more than these.
constexpr size_t kMaxReopenings = 16;
// Up to this size, a copy is still in the cache when it is read.
constexpr int64_t kMaxCopiedBytes = 4 << 20;

StatusOr<std::shared_ptr<const InputFile>> Open(const std::string& path,
                                                const RawOptions& raw,
                                                int64_t copy_limit = 0) {
  const auto limit = [&](std::string_view head) -> StatusOr<int64_t> {
    if (LooksLikeShardIndex(head)) return kMaxIndexBytes;
    return StreamLimit(head, path, raw);
  };
  AXISFOLD_ASSIGN_OR_RETURN(InputFile file,
                            InputFile::Open(path, limit, copy_limit));
  return std::make_shared<const InputFile>(std::move(file));
}

StatusOr<Contents> ListFile(const std::shared_ptr<const InputFile>& file,
                            const RawOptions& raw) {
  AXISFOLD_ASSIGN_OR_RETURN(
      Contents contents,
      About(file->name(), ListContents(file->bytes(), file->name(), raw)));
  for (Member& member : contents.members) {
    member.decode = [file,
                     decode = std::move(member.decode)](Executor& executor) {
      StatusOr<Array> array = decode(executor);
      if (array.ok()) array->file = file;
      return array;
    };
  }
  return contents;
}

// Without mapping it, if it is a .npy of one array, as most dumps are.
bool IsLoneArray(const std::string& path, int64_t size) {
  constexpr size_t kUsualHeaderBytes = 256;
  const internal::File file(std::fopen(path.c_str(), "rb"));
  char head[kUsualHeaderBytes];
  const ssize_t count =
      file ? pread(fileno(file.get()), head, sizeof(head), 0) : 0;
  return count > 0 && IsOneNpyArray({head, static_cast<size_t>(count)}, size);
}

// Decodes member `index` of `count` from the file as it is then.
auto Reopening(const std::string& path, const RawOptions& raw, size_t index,
               size_t count) {
  return [=, &raw](Executor& executor) -> StatusOr<Array> {
    AXISFOLD_ASSIGN_OR_RETURN(
        const auto file, Open(path, raw, count == 1 ? kMaxCopiedBytes : 0));
    AXISFOLD_ASSIGN_OR_RETURN(const Contents again, ListFile(file, raw));
    if (again.members.size() == count) {
      return again.members[index].decode(executor);
    }
    return Error(StatusCode::kIoError, path,
                 ": the file changed while it was being read");
  };
}

StatusOr<Contents> ListShards(const InputFile& index,
                              const SourceOptions& options,
                              std::set<std::string>& paths) {
  AXISFOLD_ASSIGN_OR_RETURN(
      const std::vector<ShardedTensor> tensors,
      About(index.name(), ParseShardIndex(index.bytes().view)));
  std::map<std::string, std::unordered_map<std::string_view, size_t>>
      places_by_shard;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const fs::path path =
        fs::path(index.name()).parent_path() / tensors[i].shard;
    places_by_shard[path == "-" ? "./-" : path][tensors[i].name] = i;
  }
  Contents all{std::vector<Member>(tensors.size()), true};
  for (auto& [path, places] : places_by_shard) {
    paths.insert(fs::path(path).lexically_normal());
    StatusOr<Contents> shard = ListPart(path, options);
    if (shard.status().code() == kMisuse) return shard;
    for (size_t i = 0; shard.ok() && i < shard->members.size(); ++i) {
      Member& member = shard->members[i];
      // What the index omits is part of the model all the same.
      const auto place = places.extract(member.name);
      (place ? all.members[place.mapped()] : all.members.emplace_back()) =
          std::move(member);
    }
    const Status why =
        shard.ok() ? InvalidData("its shard, ", path, ", does not hold it")
                   : shard.status();
    for (const auto& [name, place] : places) {
      all.members[place] = UnreadableMember(std::string(name), why);
    }
  }
  return all;
}

}  // namespace

Member UnreadableMember(std::string name, const Status& why) {
  return {std::move(name), [why](Executor&) { return StatusOr<Array>(why); }};
}

StatusOr<Contents> ListPart(const std::string& path,
                            const SourceOptions& options) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) {
    return internal::SystemError("cannot open", path);
  }
  // Opening a pipe would wait for a writer.
  if (!S_ISREG(info.st_mode)) {
    return InvalidData(path, " is not a regular file");
  }
  Contents contents{{{"", nullptr, info.st_size}}};
  if (!IsLoneArray(path, info.st_size)) {
    AXISFOLD_ASSIGN_OR_RETURN(const auto file, Open(path, options.raw));
    AXISFOLD_ASSIGN_OR_RETURN(contents, ListFile(file, options.raw));
  }
  if (options.output != "-" && IsSameFile(path, options.output)) {
    return Misuse("--output would overwrite the input ", path);
  }
  const size_t count = contents.members.size();
  for (size_t i = 0; i < count && count <= kMaxReopenings; ++i) {
    contents.members[i].decode = Reopening(path, options.raw, i, count);
  }
  return contents;
}

StatusOr<Contents> ListShards(const std::string& index,
                              const SourceOptions& options,
                              std::set<std::string>& paths) {
  AXISFOLD_ASSIGN_OR_RETURN(const auto file, Open(index, options.raw));
  return ListShards(*file, options, paths);
}

StatusOr<Contents> ListSource(const std::string& path,
                              const SourceOptions& options) {
  AXISFOLD_ASSIGN_OR_RETURN(const auto file, Open(path, options.raw));
  if (options.raw.forced || !LooksLikeShardIndex(file->bytes().view)) {
    return ListFile(file, options.raw);
  }
  std::set<std::string> paths;
  return ListShards(*file, options, paths);
}

}  // namespace axisfold::tool
