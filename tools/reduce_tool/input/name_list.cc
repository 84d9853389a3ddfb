#include "tools/reduce_tool/input/name_list.h"

#include <iconv.h>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/input_file.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

constexpr int64_t kMaxListBytes = 32 << 20;
constexpr size_t kMaxFields = 1 << 20;

StatusOr<std::string> AsUtf8(std::string_view file) {
  if (StartsWith(file, "\xEF\xBB\xBF")) return std::string(file.substr(3));
  if (!StartsWith(file, "\xFF\xFE") && !StartsWith(file, "\xFE\xFF")) {
    return std::string(file);
  }
  std::string text(2 * file.size(), '\0');
  char* from = const_cast<char*>(file.data());
  char* to = text.data();
  size_t unread = file.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) != -1) {
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
  }
  if (unread > 0) return InvalidData("cannot decode it as UTF-16");
  text.resize(text.size() - room);
  return text;
}

std::vector<std::string> SplitAt(char separator, std::string_view line) {
  std::vector<std::string> fields;
  std::string field;
  const auto finish = [&] {
    if (!Trim(field).empty()) fields.emplace_back(Trim(field));
    field.clear();
  };
  bool quoted = false;
  for (size_t i = 0; i < line.size() && fields.size() <= kMaxFields; ++i) {
    if (line[i] == separator && !quoted) {
      finish();
    } else if (line[i] != '"') {
      field += line[i];
    } else if (quoted && StartsWith(line.substr(i + 1), "\"")) {
      field += line[i++];
    } else {
      quoted = !quoted;
    }
  }
  finish();
  return fields;
}

// Spreadsheets pad rows with separators, so one field may be all there is.
std::vector<std::string> SplitFields(std::string_view line) {
  for (const char separator : {'\t', ',', ';', '|'}) {
    if (line.find(separator) == std::string_view::npos) continue;
    std::vector<std::string> fields = SplitAt(separator, line);
    if (fields.size() != 1 || line.back() == separator) return fields;
  }
  return SplitAt(' ', line);
}

}  // namespace

StatusOr<std::vector<NameLine>> ParseNameList(std::string_view file) {
  if (file.size() > kMaxListBytes) {
    return InvalidData("a list of names is above the limit of ", kMaxListBytes,
                       " bytes");
  }
  AXISFOLD_ASSIGN_OR_RETURN(const std::string text, AsUtf8(file));
  if (text.find('\0') != std::string_view::npos) {
    return InvalidData("it is not text in UTF-8, or in UTF-16 with a BOM");
  }
  std::vector<NameLine> lines;
  size_t num_fields = 0;
  std::string_view rest = text;
  for (int64_t number = 1; !rest.empty(); ++number) {
    const size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const std::string_view line = Trim(rest.substr(0, end));
    const size_t ending = StartsWith(rest.substr(end), "\r\n") ? 2 : 1;
    rest.remove_prefix(std::min(end + ending, rest.size()));
    std::vector<std::string> fields = SplitFields(line);
    if (fields.empty() || StartsWith(fields[0], "#")) continue;
    if ((num_fields += fields.size()) > kMaxFields) {
      return InvalidData("a list of names is above the limit of ", kMaxFields,
                         " names");
    }
    lines.push_back({number, std::string(line), std::move(fields)});
  }
  return lines;
}

StatusOr<std::vector<NameLine>> ReadNameList(const std::string& path) {
  const auto limit = [](std::string_view /*head*/) { return kMaxListBytes; };
  AXISFOLD_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path, limit));
  return About(file.name(), ParseNameList(file.bytes().view));
}

std::string_view WithoutExtension(std::string_view file_name) {
  for (const std::string_view extension :
       {".npy", ".npz", ".safetensors", ".pb", ".bin", ".raw", ".dat"}) {
    if (EndsWith(file_name, extension)) {
      return file_name.substr(0, file_name.size() - extension.size());
    }
  }
  return file_name;
}

std::optional<size_t> NameIndex::FindExactly(std::string_view name) const {
  const auto found = places_.find(name);
  if (found == places_.end()) return std::nullopt;
  return found->second;
}

std::optional<size_t> NameIndex::Find(std::string_view typed) const {
  constexpr int kMaxFolders = 32;
  if (const auto place = FindExactly(typed)) return place;
  // Tensors' own names have slashes too, so only a file's path is shortened.
  std::string_view name = WithoutExtension(typed);
  for (int i = 0; i < kMaxFolders && name != typed; ++i) {
    if (const auto place = FindExactly(name)) return place;
    if (name.find('/') == std::string_view::npos) break;
    name.remove_prefix(name.find('/') + 1);
  }
  return std::nullopt;
}

}  // namespace axisfold::tool
