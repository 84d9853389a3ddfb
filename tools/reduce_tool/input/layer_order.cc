#include "tools/reduce_tool/input/layer_order.h"

#include <algorithm>
#include <numeric>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/destination.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/spelling.h"

namespace axisfold::tool {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// A key that sorts "layer2" before "layer10": each number follows its length.
std::string NaturalKey(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const size_t digits =
        std::find_if_not(name.begin(), name.end(), IsDigit) - name.begin();
    std::string_view part = name.substr(0, std::max<size_t>(digits, 1));
    name.remove_prefix(part.size());
    if (digits > 0) {
      part.remove_prefix(std::min(part.find_first_not_of('0'), digits));
      key +=
          {'\1', static_cast<char>(std::min<size_t>(part.size(), UINT8_MAX))};
    }
    key += part;
  }
  return key;
}

template <typename Key>
void SortBy(const Key& key, std::vector<size_t>& places) {
  std::stable_sort(places.begin(), places.end(),
                   [&](size_t a, size_t b) { return key(a) < key(b); });
}

std::vector<size_t> AsTheyAre(const std::vector<Layer>& layers) {
  std::vector<size_t> places(layers.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Ordering ByName(const std::vector<Layer>& layers, const char* description) {
  std::vector<std::string> keys;
  keys.reserve(layers.size());
  for (const Layer& layer : layers) keys.push_back(NaturalKey(layer.name));
  Ordering ordering{AsTheyAre(layers), description};
  SortBy([&](size_t i) { return std::tie(keys[i], layers[i].name); },
         ordering.places);
  return ordering;
}

// The clock of a file system ticks every few milliseconds, so ties are common.
Ordering ByTime(const std::vector<Layer>& layers) {
  Ordering ordering = ByName(layers, "by modification time");
  const auto time = [&](size_t i) {
    return layers[i].modified_ns.value_or(INT64_MAX);
  };
  const std::vector<size_t>& places = ordering.places;
  SortBy(time, ordering.places);
  const auto ties_with_next = [&](size_t i) {
    return i < places.size() - 1 && time(places[i]) == time(places[i + 1]);
  };
  int64_t tied = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    tied += ties_with_next(i) || (i > 0 && ties_with_next(i - 1)) ? 1 : 0;
  }
  if (tied > 0) {
    ordering.description += ", and by name for the " + std::to_string(tied) +
                            " that share a time; see --order";
  }
  return ordering;
}

}  // namespace

Ordering OrderOfFolder(const std::vector<Layer>& files) {
  const size_t numbered =
      std::count_if(files.begin(), files.end(), [](const Layer& file) {
        return !file.name.empty() && IsDigit(file.name[0]);
      });
  return 2 * numbered > files.size() ? ByName(files, "by leading number")
                                     : ByTime(files);
}

bool LayerOrder::IsPath(const std::string& choice) {
  return Canonical(choice) != "name" && Canonical(choice) != "time";
}

StatusOr<LayerOrder> LayerOrder::Read(const std::string& choice) {
  LayerOrder order;
  order.choice_ = choice;
  if (!IsPath(choice)) return order;
  AXISFOLD_ASSIGN_OR_RETURN(
      order.lines_,
      About("--order is name, time or a file", ReadNameList(choice)));
  return order;
}

std::optional<Ordering> LayerOrder::Of(const std::vector<Layer>& layers) const {
  if (IsPath(choice_)) return AsListed(layers);
  if (Canonical(choice_) == "name") return ByName(layers, "by name");
  const auto has_time = [](const Layer& layer) {
    return layer.modified_ns.has_value();
  };
  if (std::none_of(layers.begin(), layers.end(), has_time)) return std::nullopt;
  return ByTime(layers);
}

std::optional<Ordering> LayerOrder::AsListed(
    const std::vector<Layer>& layers) const {
  NameIndex index;
  for (size_t i = 0; i < layers.size(); ++i) index.Add(layers[i].name, i);
  for (size_t i = 0; i < layers.size(); ++i) index.Add(layers[i].other_name, i);

  std::vector<size_t> ranks(layers.size(), SIZE_MAX);
  size_t listed = 0;
  const auto take = [&](std::string_view name) {
    const std::optional<size_t> place = index.Find(name);
    if (place && ranks[*place] == SIZE_MAX) ranks[*place] = listed++;
    return place.has_value();
  };
  // A name may hold a space or a comma. Headings and other columns name
  // nothing.
  std::vector<std::string> unknown;
  for (const NameLine& line : lines_) {
    if (take(line.text)) continue;
    bool names_a_layer = false;
    for (const std::string& field : line.fields) names_a_layer |= take(field);
    if (!names_a_layer) unknown.push_back(std::to_string(line.number));
  }
  if (listed == 0) return std::nullopt;

  Ordering ordering{AsTheyAre(layers), "as in " + Printable(choice_)};
  SortBy([&](size_t i) { return ranks[i]; }, ordering.places);
  if (listed < layers.size()) {
    ordering.description += ", and then the " +
                            std::to_string(layers.size() - listed) +
                            " that it does not name";
    // These may be the missing names, mistyped.
    if (!unknown.empty()) {
      PrintNote(choice_ + ": no tensor is named on line " + FirstFew(unknown));
    }
  }
  return ordering;
}

}  // namespace axisfold::tool
