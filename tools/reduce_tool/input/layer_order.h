// The order of layers, which decides which one is the first to fail.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_LAYER_ORDER_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_LAYER_ORDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/reduce_tool/input/name_list.h"

namespace axisfold::tool {

struct Layer {
  std::string_view name;
  std::optional<int64_t> modified_ns;
  std::string_view other_name = {};  // The reference's.
};

struct Ordering {
  template <typename T>
  void ApplyTo(std::vector<T>& items) const {
    std::vector<T> ordered;
    ordered.reserve(items.size());
    for (const size_t place : places) {
      ordered.push_back(std::move(items[place]));
    }
    items = std::move(ordered);
  }

  std::vector<size_t> places;
  std::string description;  // Completes "Layers are ordered ...".
};

// By leading number if most names have one, else by modification time.
Ordering OrderOfFolder(const std::vector<Layer>& files);

// What --order asks for: "name", "time" or the path of a list.
class LayerOrder {
 public:
  static bool IsPath(const std::string& choice);
  static StatusOr<LayerOrder> Read(const std::string& choice);

  // Nothing, if these layers have no times or are not on the list. Those that
  // have no place come last, as they were.
  std::optional<Ordering> Of(const std::vector<Layer>& layers) const;

 private:
  std::optional<Ordering> AsListed(const std::vector<Layer>& layers) const;

  std::string choice_;
  std::vector<NameLine> lines_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_LAYER_ORDER_H_
