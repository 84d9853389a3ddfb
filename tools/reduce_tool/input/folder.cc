#include "tools/reduce_tool/input/folder.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/layer_order.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/spelling.h"

namespace axisfold::tool {
namespace {

namespace fs = std::filesystem;

constexpr char kIndexSuffix[] = ".safetensors.index.json";

// Files that lie beside tensors, and that nobody would take for one.
bool IsDocument(const fs::path& path) {
  const std::string extension = Canonical(path.extension().native());
  for (const char* known : {".csv", ".html", ".json", ".log", ".md", ".onnx",
                            ".png", ".py", ".tsv", ".txt", ".yaml", ".yml"}) {
    if (extension == known) return true;
  }
  return false;
}

struct FolderFile {
  std::string path;
  std::string name;  // Its path within the folder.
  int64_t modified_ns;
  Contents contents = {};
};

// In subfolders too, but without what is hidden.
Status FindFiles(const fs::path& folder, const std::string& prefix,
                 std::vector<FolderFile>& files) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    // A layer's own name may start with a dot.
    const bool hidden =
        name[0] == '.' && (name[1] == '_' || WithoutExtension(name) == name);
    if (hidden || name == "__MACOSX") continue;
    std::error_code ignored;  // Opening it will give the cause.
    if (!entry->is_symlink(ignored) && entry->is_directory(ignored)) {
      AXISFOLD_RETURN_IF_ERROR(
          FindFiles(entry->path(), prefix + name + "/", files));
      continue;
    }
    struct stat info {};
    stat(entry->path().c_str(), &info);
    files.push_back({entry->path(), prefix + name, ModifiedNs(info)});
  }
  if (!error) return {};
  return Error(StatusCode::kIoError, "cannot list ", folder.native(), ": ",
               error.message());
}

// A model's tensors keep their own names, whether or not it is sharded.
void NameMembers(FolderFile& file, std::string_view stem) {
  const fs::path name = file.name;
  const bool is_model = EndsWith(file.name, kIndexSuffix) ||
                        name.filename() == "model.safetensors";
  for (Member& member : file.contents.members) {
    if (is_model && file.contents.is_archive) {
      if (name.has_parent_path()) {
        member.name.insert(0, name.parent_path().native() + "/");
      }
    } else if (file.contents.members.size() > 1) {
      member.name.insert(0, std::string(stem) + "/");
    } else {
      member.name = stem;
    }
    member.modified_ns = file.modified_ns;
  }
}

// Fills in the contents of the files, and returns the names of those that turn
// out to hold no tensor.
StatusOr<std::vector<std::string>> ListEach(std::vector<FolderFile>& files,
                                            const SourceOptions& options) {
  const auto is_index = [](const FolderFile& file) {
    return EndsWith(file.name, kIndexSuffix);
  };
  std::stable_partition(files.begin(), files.end(), is_index);
  std::set<std::string> shards;
  std::vector<std::string> others;
  for (FolderFile& file : files) {
    if (!is_index(file) && IsDocument(file.name)) continue;
    if (!shards.empty() &&
        shards.count(fs::path(file.path).lexically_normal()) > 0) {
      continue;
    }
    StatusOr<Contents> contents = is_index(file)
                                      ? ListShards(file.path, options, shards)
                                      : ListPart(file.path, options);
    if (contents.status().code() == kMisuse) return contents.status();
    if (contents.ok()) {
      file.contents = *std::move(contents);
    } else if (is_index(file) || WithoutExtension(file.name) != file.name) {
      file.contents.members = {UnreadableMember("", contents.status())};
    } else {
      others.push_back(file.name);
    }
  }
  return others;
}

}  // namespace

StatusOr<Contents> ListFolder(const std::string& path,
                              const SourceOptions& options) {
  std::vector<FolderFile> files;
  AXISFOLD_RETURN_IF_ERROR(FindFiles(path, "", files));
  Contents all{{}, true, true};
  AXISFOLD_ASSIGN_OR_RETURN(all.other_files, ListEach(files, options));
  std::sort(all.other_files.begin(), all.other_files.end());
  const auto is_empty = [](const FolderFile& file) {
    return file.contents.members.empty();
  };
  files.erase(std::remove_if(files.begin(), files.end(), is_empty),
              files.end());

  std::vector<Layer> layers;
  std::unordered_map<std::string_view, int> stems;
  for (const FolderFile& file : files) {
    layers.push_back({WithoutExtension(file.name), file.modified_ns});
    ++stems[layers.back().name];
  }
  const Ordering ordering = OrderOfFolder(layers);
  if (files.size() > 1) all.order = ordering.description;
  for (const size_t i : ordering.places) {
    // x.npy and x.bin need their extensions.
    NameMembers(files[i],
                stems[layers[i].name] == 1 ? layers[i].name : files[i].name);
    std::vector<Member>& members = files[i].contents.members;
    std::move(members.begin(), members.end(), std::back_inserter(all.members));
  }
  return all;
}

}  // namespace axisfold::tool
