#include "tools/reduce_tool/compare/pairing.h"

#include <algorithm>
#include <functional>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/input/layer_order.h"
#include "tools/reduce_tool/output/destination.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

// For each member of A, the place of its reference among those of B.
using Partners = std::vector<std::optional<size_t>>;

StatusOr<NameIndex> IndexNames(const TensorFile& file) {
  NameIndex index;
  for (size_t i = 0; i < file.members().size(); ++i) {
    const Member& member = file.members()[i];
    if (!index.Add(member.name, i)) {
      return InvalidData(file.Describe(member), ": two tensors have this name");
    }
  }
  return index;
}

// Places in A and in B.
using Link = std::pair<size_t, size_t>;

// Other fields, such as an arrow or a remark, name no tensor. B's name may come
// first, if the two make no pair the other way round.
StatusOr<std::optional<Link>> ReadLink(const NameLine& line, const NameIndex& a,
                                       const NameIndex& b) {
  std::vector<std::string_view> names;
  for (const std::string& field : line.fields) {
    if (a.Find(field) || b.Find(field)) names.emplace_back(field);
  }
  if (names.size() > 2 || (names.size() == 1 && line.fields.size() == 1)) {
    return InvalidData(
        "a line names two tensors, A's and then B's, but this names ",
        names.size());
  }
  for (size_t first = 0; first < 2 && names.size() == 2; ++first) {
    const std::optional<size_t> in_a = a.Find(names[first]);
    const std::optional<size_t> in_b = b.Find(names[1 - first]);
    if (in_a && in_b) return std::optional(Link(*in_a, *in_b));
  }
  return std::optional<Link>();
}

Status ApplyMap(const std::string& path, const NameIndex& a, const NameIndex& b,
                Partners& partners) {
  AXISFOLD_ASSIGN_OR_RETURN(const std::vector<NameLine> lines,
                            ReadNameList(path));
  std::vector<std::string> unused;
  bool has_links = false;
  for (const NameLine& line : lines) {
    const std::string number = std::to_string(line.number);
    const std::string where =
        std::string(path).append(", line ").append(number);
    AXISFOLD_ASSIGN_OR_RETURN(const std::optional<Link> link,
                              About(where, ReadLink(line, a, b)));
    if (!link) {
      const bool is_heading = !has_links && !a.Find(line.fields.front()) &&
                              !b.Find(line.fields.back());
      if (!is_heading) unused.push_back(number);
      continue;
    }
    std::optional<size_t>& partner = partners[link->first];
    if (partner && partner != link->second) {
      return InvalidData(where,
                         ": this tensor of A is paired with another already");
    }
    partner = link->second;
    has_links = true;
  }
  if (!has_links) return {};
  NoteEffect("map");
  if (!unused.empty()) {
    PrintNote(path + ": no tensor of A with one of B is named on line " +
              FirstFew(unused));
  }
  return {};
}

std::vector<bool> Selected(const TensorFile& file) {
  std::vector<bool> selected(file.members().size());
  for (const Member* member : file.selected()) {
    selected[member - file.members().data()] = true;
  }
  return selected;
}

// --name picks a pair by either of its names.
StatusOr<std::vector<Pair>> PairByName(
    const TensorFile& a, const TensorFile& b,
    const std::optional<std::string>& map_file) {
  AXISFOLD_ASSIGN_OR_RETURN(const NameIndex a_names, IndexNames(a));
  AXISFOLD_ASSIGN_OR_RETURN(const NameIndex b_names, IndexNames(b));
  Partners partners(a.members().size());
  if (map_file) {
    AXISFOLD_RETURN_IF_ERROR(ApplyMap(*map_file, a_names, b_names, partners));
  }
  std::vector<bool> taken(b.members().size());
  for (const std::optional<size_t>& partner : partners) {
    if (partner) taken[*partner] = true;
  }

  const std::vector<bool> a_selected = Selected(a);
  const std::vector<bool> b_selected = Selected(b);
  std::vector<Pair> pairs;
  for (size_t i = 0; i < partners.size(); ++i) {
    const Member& member = a.members()[i];
    std::optional<size_t> partner = partners[i];
    if (const auto namesake = b_names.FindExactly(member.name);
        !partner && namesake && !taken[*namesake]) {
      partner = namesake;
      taken[*namesake] = true;
    }
    if (!a_selected[i] && !(partner && b_selected[*partner])) continue;
    pairs.push_back(
        {&member, partner ? &b.members()[*partner] : nullptr, &member.name});
  }
  for (size_t i = 0; i < taken.size(); ++i) {
    const Member& member = b.members()[i];
    if (b_selected[i] && !taken[i]) {
      pairs.push_back({nullptr, &member, &member.name});
    }
  }
  // Nothing compared is not a match.
  if (pairs.empty()) return a.CheckSomeSelected();
  return pairs;
}

Status SkipUnpaired(Pairing& pairing) {
  std::vector<Pair>& pairs = pairing.pairs;
  const auto end = std::stable_partition(pairs.begin(), pairs.end(),
                                         std::mem_fn(&Pair::is_whole));
  pairing.num_skipped = pairs.end() - end;
  pairs.erase(end, pairs.end());
  if (!pairs.empty()) return {};
  return InvalidData(
      "A and B have no name in common; --map pairs names that differ");
}

Status Reorder(const std::string& choice, Pairing& pairing) {
  AXISFOLD_ASSIGN_OR_RETURN(const LayerOrder order, LayerOrder::Read(choice));
  std::vector<Layer> layers;
  // The times of two folders have nothing to do with each other.
  const bool a_has_times = std::any_of(
      pairing.pairs.begin(), pairing.pairs.end(),
      [](const Pair& pair) { return pair.a && pair.a->modified_ns; });
  for (const Pair& pair : pairing.pairs) {
    const Member* timed = a_has_times ? pair.a : pair.b;
    layers.push_back({*pair.name, timed ? timed->modified_ns : std::nullopt,
                      pair.b ? pair.b->name : *pair.name});
  }
  if (const std::optional<Ordering> ordering = order.Of(layers)) {
    NoteEffect("order");
    ordering->ApplyTo(pairing.pairs);
    pairing.order = ordering->description;
  }
  return {};
}

}  // namespace

StatusOr<Pairing> PairUp(const TensorFile& a, const TensorFile& b,
                         const ComparisonRules& rules,
                         const std::optional<std::string>& order) {
  Pairing pairing{{}, a.order()};
  if (a.is_archive() && b.is_archive()) {
    AXISFOLD_ASSIGN_OR_RETURN(pairing.pairs, PairByName(a, b, rules.map_file));
    NoteEffect("skip_unpaired");
    if (rules.skip_unpaired) AXISFOLD_RETURN_IF_ERROR(SkipUnpaired(pairing));
    if (order) AXISFOLD_RETURN_IF_ERROR(Reorder(*order, pairing));
    return pairing;
  }
  Pair& pair = pairing.pairs.emplace_back();
  AXISFOLD_ASSIGN_OR_RETURN(pair.a, a.OnlySelected());
  AXISFOLD_ASSIGN_OR_RETURN(pair.b, b.OnlySelected());
  pair.name = &(b.is_archive() ? pair.b : pair.a)->name;
  return pairing;
}

}  // namespace axisfold::tool
