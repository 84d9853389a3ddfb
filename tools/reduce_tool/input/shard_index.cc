#include "tools/reduce_tool/input/shard_index.h"

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/mapping.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 32;

// A tree would lose the order of the names, and hide one that is repeated.
class WeightMapCollector final : public Json::json_sax_t {
 public:
  std::vector<ShardedTensor> tensors;
  Status failure;

  bool start_object(size_t /*size*/) override {
    return OtherValue() && Descend();
  }
  bool start_array(size_t /*size*/) override {
    return in_map_ ? NotAFileName() : Descend();
  }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }

  bool key(std::string& text) override {
    if (depth_ == 1) in_map_ = text == "weight_map";
    if (IsEntry()) tensors.push_back({text, ""});
    return true;
  }
  bool string(std::string& text) override {
    if (IsEntry()) tensors.back().shard = text;
    return true;
  }
  bool null() override { return OtherValue(); }
  bool boolean(bool /*value*/) override { return OtherValue(); }
  bool number_integer(int64_t /*value*/) override { return OtherValue(); }
  bool number_unsigned(uint64_t /*value*/) override { return OtherValue(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return OtherValue();
  }
  bool binary(binary_t& /*value*/) override { return OtherValue(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return Fail(InvalidData("it is not JSON from byte ", position, " on"));
  }

 private:
  bool IsEntry() const { return in_map_ && depth_ == 2; }
  bool OtherValue() { return !IsEntry() || NotAFileName(); }
  bool NotAFileName() {
    return Fail(InvalidData("weight_map does not map names to file names"));
  }
  bool Descend() {
    return ++depth_ <= kMaxDepth || Fail(InvalidData("it nests too deep"));
  }
  bool Fail(const Status& cause) {
    failure = cause;
    return false;
  }

  int depth_ = 0;
  bool in_map_ = false;
};

Status CheckTensors(const std::vector<ShardedTensor>& tensors) {
  std::unordered_set<std::string_view> names(tensors.size());
  for (const auto& [name, shard] : tensors) {
    if (!names.insert(name).second) {
      return InvalidData("two tensors have the name '", Printable(name), "'");
    }
    // An index that was downloaded must not lead to other files of the user's.
    if (shard.empty() || shard[0] == '/' || shard.find('\0') < shard.size() ||
        ("/" + shard + "/").find("/../") != std::string::npos) {
      return InvalidData("the shard '", Printable(shard),
                         "' is not within the index's folder");
    }
  }
  return {};
}

}  // namespace

bool LooksLikeShardIndex(std::string_view head) {
  head = head.substr(0, kChunkBytes);
  const size_t first =
      head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");  // Or a BOM.
  return first < head.size() && head[first] == '{' &&
         head.find("\"weight_map\"") < head.size() &&
         head.substr(0, 8).find('\0') == std::string_view::npos;
}

StatusOr<std::vector<ShardedTensor>> ParseShardIndex(std::string_view file) {
  if (file.size() > kMaxIndexBytes) {
    return InvalidData("the index is above the limit of ", kMaxIndexBytes,
                       " bytes");
  }
  WeightMapCollector collector;
  const bool parsed = Json::sax_parse(file.begin(), file.end(), &collector);
  AXISFOLD_RETURN_IF_ERROR(
      About("damaged index",
            parsed ? CheckTensors(collector.tensors) : collector.failure));
  return std::move(collector.tensors);
}

}  // namespace axisfold::tool
