#include "tools/reduce_tool/input/safetensors.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "sdk/byte_order.h"
#include "tools/reduce_tool/errors.h"

namespace axisfold::tool {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

uint64_t HeaderBytes(std::string_view file) {
  return internal::ReadLittleEndian(file.substr(0, kLengthBytes));
}

// Collects entries as the parser goes. A whole JSON tree would take many times
// the header's size, and nest as deep as a damaged header likes.
//
//   {"name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}}
class EntryCollector final : public nlohmann::json::json_sax_t {
 public:
  std::vector<SafetensorsEntry> entries;
  Status failure;

  bool start_object(size_t /*size*/) override {
    if (depth_ == kInHeader) seen_ = 0;
    return (depth_ < kInEntry || field_ == kOther) ? Descend() : Unexpected();
  }
  bool end_object() override {
    if (--depth_ != kInHeader || in_metadata_) return true;
    return (seen_ | kOther) == kEveryField && entry().data_offsets.size() == 2
               ? true
               : Fail("lacks a dtype, a shape or two data_offsets");
  }
  bool start_array(size_t /*size*/) override {
    const bool expected = depth_ == kInEntry && field_ != kDType;
    return expected || Ignored() ? Descend() : Unexpected();
  }
  bool end_array() override { return --depth_ > 0; }

  bool key(std::string& text) override {
    if (depth_ == kInHeader) {
      in_metadata_ = text == "__metadata__";
      if (!in_metadata_) entries.emplace_back().name = text;
      field_ = kOther;
    } else if (depth_ == kInEntry && !in_metadata_) {
      field_ = text == "dtype"          ? kDType
               : text == "shape"        ? kShape
               : text == "data_offsets" ? kOffsets
                                        : kOther;
      if (field_ != kOther && (seen_ & field_) != 0) {
        return Fail("repeats a key");
      }
      seen_ |= field_;
    }
    return true;
  }

  bool string(std::string& text) override {
    if (depth_ != kInEntry || field_ != kDType) return OtherValue();
    entry().dtype = text;
    return true;
  }
  bool number_unsigned(uint64_t value) override {
    if (depth_ != kInList || field_ == kOther) return OtherValue();
    if (value > std::numeric_limits<int64_t>::max()) return Unexpected();
    auto& list = field_ == kShape ? entry().shape : entry().data_offsets;
    // One too many is enough to be refused.
    if (list.size() <= kMaxRank) list.push_back(static_cast<int64_t>(value));
    return true;
  }
  bool null() override { return OtherValue(); }
  bool boolean(bool /*value*/) override { return OtherValue(); }
  bool number_integer(int64_t /*value*/) override { return OtherValue(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return OtherValue();
  }
  bool binary(binary_t& /*value*/) override { return OtherValue(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    failure = InvalidData("it is not JSON from byte ", position, " on");
    return false;
  }

 private:
  enum Depth { kInHeader = 1, kInEntry, kInList, kMaxDepth = 32 };
  enum Field { kDType = 1, kShape = 2, kOffsets = 4, kOther = 8 };
  static constexpr int kEveryField = kDType | kShape | kOffsets | kOther;

  SafetensorsEntry& entry() { return entries.back(); }

  // Metadata, and fields that a later version may add.
  bool Ignored() const {
    return in_metadata_ || (depth_ >= kInEntry && field_ == kOther);
  }
  bool OtherValue() { return Ignored() || Unexpected(); }
  bool Descend() { return ++depth_ <= kMaxDepth || Fail("nests too deep"); }
  bool Unexpected() {
    return Fail("is not a dtype with a shape and data_offsets of 64-bit sizes");
  }
  bool Fail(const char* cause) {
    const char* name = in_metadata_ ? "__metadata__" : entry().name.c_str();
    failure = InvalidData("'", name, "' ", cause);
    return false;
  }

  int depth_ = 0;
  bool in_metadata_ = false;
  Field field_ = kOther;
  int seen_ = 0;
};

Status CheckNamesDiffer(const std::vector<SafetensorsEntry>& entries) {
  std::unordered_set<std::string_view> names(entries.size());
  for (const SafetensorsEntry& entry : entries) {
    if (!names.insert(entry.name).second) {
      return InvalidData("two tensors have the name '", entry.name.c_str(),
                         "'");
    }
  }
  return {};
}

// Each byte belongs to one tensor, or is a zero that pads. Shared bytes would
// let a small file ask for any amount of work, and unclaimed ones hide data.
Status CheckCoverage(const std::vector<SafetensorsEntry>& entries,
                     std::string_view data) {
  std::vector<const SafetensorsEntry*> sorted;
  for (const SafetensorsEntry& entry : entries) {
    if (entry.data_offsets[0] < entry.data_offsets[1]) sorted.push_back(&entry);
  }
  std::sort(sorted.begin(), sorted.end(), [](const auto* a, const auto* b) {
    return a->data_offsets[0] < b->data_offsets[0];
  });
  const auto is_padding = [&](size_t begin, size_t end) {
    return data.substr(0, end).find_first_not_of('\0', begin) ==
           std::string_view::npos;
  };
  int64_t covered = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const char* name = sorted[i]->name.c_str();
    const int64_t begin = sorted[i]->data_offsets[0];
    if (begin < covered) {
      return InvalidData("the data_offsets of '", sorted[i - 1]->name.c_str(),
                         "' and '", name, "' overlap");
    }
    if (!is_padding(covered, begin)) {
      return InvalidData("there is a hole of ", begin - covered,
                         " bytes before '", name, "', which no tensor claims");
    }
    covered = sorted[i]->data_offsets[1];
  }
  if (is_padding(covered, data.size())) return {};
  return InvalidData(data.size() - covered,
                     " trailing bytes are left over after the last tensor");
}

StatusOr<DType> ParseType(const std::string& name) {
  for (const DTypeInfo& type : kDTypes) {
    if (name == type.safetensors_name) return type.dtype;
  }
  return Error(StatusCode::kInvalidType, "type ", name, " is not supported");
}

}  // namespace

bool LooksLikeSafetensors(std::string_view head) {
  constexpr char kSpace[] = " \t\r\n";
  if (head.size() <= kLengthBytes) return false;
  const uint64_t length = HeaderBytes(head);
  if (length > kMaxHeaderBytes) return head.substr(kLengthBytes, 2) == "{\"";
  const std::string_view header = head.substr(kLengthBytes, length);
  const size_t brace = header.find_first_not_of(kSpace);
  if (brace == std::string_view::npos || header[brace] != '{') return false;
  const size_t next = header.find_first_not_of(kSpace, brace + 1);
  if (next == std::string_view::npos) return header.size() < length;
  return header[next] == '"' || header[next] == '}';
}

StatusOr<std::vector<SafetensorsEntry>> ListSafetensors(std::string_view file) {
  if (!LooksLikeSafetensors(file)) return InvalidData("not a safetensors file");
  const uint64_t length = HeaderBytes(file);
  if (length > kMaxHeaderBytes) {
    return InvalidData("a safetensors header of ", length,
                       " bytes is above the limit of ", kMaxHeaderBytes);
  }
  if (length > file.size() - kLengthBytes) {
    return InvalidData("truncated safetensors file: the header needs ", length,
                       " bytes, but there are ", file.size() - kLengthBytes);
  }
  const char* header = file.data() + kLengthBytes;
  EntryCollector collector;
  const bool parsed =
      nlohmann::json::sax_parse(header, header + length, &collector);
  AXISFOLD_RETURN_IF_ERROR(
      About("damaged safetensors header",
            parsed ? CheckNamesDiffer(collector.entries) : collector.failure));
  AXISFOLD_RETURN_IF_ERROR(About(
      "damaged safetensors file",
      CheckCoverage(collector.entries, file.substr(kLengthBytes + length))));
  return std::move(collector.entries);
}

StatusOr<Array> DecodeSafetensor(const Bytes& file,
                                 const SafetensorsEntry& entry) {
  const Bytes data = file.From(kLengthBytes + HeaderBytes(file.view));
  const int64_t begin = entry.data_offsets[0];
  const int64_t end = entry.data_offsets[1];
  const StatusOr<DType> dtype = ParseType(entry.dtype);
  const TensorSpec spec(dtype.ok() ? *dtype : DType::kUInt8, entry.shape);
  AXISFOLD_RETURN_IF_ERROR(spec.Validate());
  if (end > static_cast<int64_t>(data.view.size())) {
    return InvalidData("truncated or damaged: data_offsets end at ", end,
                       ", outside the file's ", data.view.size(),
                       " bytes of data");
  }
  if (!dtype.ok()) {
    if (begin > end) return dtype.status();
    std::ostringstream layout;
    layout << entry.dtype << spec.shape;
    return Array{{},
                 file.owner,
                 Opaque{dtype.status(), false, layout.str(),
                        data.view.substr(begin, end - begin)}};
  }
  if (end - begin != spec.dense_bytes()) {
    return InvalidData(spec.dtype, " of shape ", spec.shape, " needs ",
                       spec.dense_bytes(), " bytes, but data_offsets span ",
                       end - begin);
  }
  return InHostOrder(data.From(begin), spec, internal::kBigEndianHost);
}

}  // namespace axisfold::tool
