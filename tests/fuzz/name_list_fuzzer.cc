#include <algorithm>

#include "tests/fuzz/fuzz.h"
#include "tools/reduce_tool/input/layer_order.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  const auto lines = tool::ParseNameList(input);
  if (!lines.ok()) return;
  tool::NameIndex index;
  std::vector<tool::Layer> layers;
  for (const tool::NameLine& line : *lines) {
    Require(!line.fields.empty());
    for (const std::string& field : line.fields) {
      Require(!field.empty());
      index.Add(field, layers.size());
      layers.push_back({field, line.number});
    }
    Require(index.Find(line.text).value_or(0) < layers.size());
    const std::string shown = tool::Printable(line.text);
    Require(tool::DisplayWidth(tool::Abridged(shown, 8)) <= 8);
    Require(!tool::Wrapped(shown, 20).empty());
  }
  Require(tool::OrderOfFolder(layers).places.size() == layers.size());
}

}  // namespace axisfold
