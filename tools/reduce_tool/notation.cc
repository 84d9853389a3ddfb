#include "tools/reduce_tool/notation.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/spelling.h"

namespace axisfold::tool {
namespace {

std::vector<std::string_view> Split(std::string_view text,
                                    const char* separators) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0, end = 0; end != std::string_view::npos;
       begin = end + 1) {
    end = text.find_first_of(separators, begin);
    parts.push_back(Trim(text.substr(begin, end - begin)));
  }
  return parts;
}

// The brackets are optional, and so is a last separator.
std::vector<std::string_view> ListItems(std::string_view text,
                                        const char* separators) {
  text = Trim(text);
  if (text.size() >= 2 && ((text.front() == '(' && text.back() == ')') ||
                           (text.front() == '[' && text.back() == ']'))) {
    text = text.substr(1, text.size() - 2);
  }
  std::vector<std::string_view> items = Split(text, separators);
  if (items.back().empty()) items.pop_back();
  return items;
}

StatusOr<int64_t> ParseInteger(std::string_view text) {
  const bool plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
  const char* last = text.data() + text.size();
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data() + plus, last, value);
  if (error == std::errc() && end == last) return value;
  return InvalidArgument("'", text, "' is not a 64-bit integer");
}

StatusOr<Subscript> ParseSubscript(std::string_view text) {
  if (text == "...") return Subscript(Ellipsis());
  if (text == "None" || text == "np.newaxis") return Subscript(NewAxis());
  const std::vector<std::string_view> parts = Split(text, ":");
  if (parts.size() == 1) {
    AXISFOLD_ASSIGN_OR_RETURN(const int64_t index, ParseInteger(text));
    return Subscript(index);
  }
  if (parts.size() > 3) {
    return InvalidArgument("'", text, "' is not start:stop:step");
  }
  std::optional<int64_t> bounds[3];
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].empty() || parts[i] == "None") continue;
    AXISFOLD_ASSIGN_OR_RETURN(bounds[i], ParseInteger(parts[i]));
  }
  if (bounds[2] == 0) return InvalidArgument("a step cannot be zero");
  return Subscript(Slice{bounds[0], bounds[1], bounds[2].value_or(1)});
}

template <typename Kind>
int64_t Count(const std::vector<Subscript>& subscripts) {
  return std::count_if(
      subscripts.begin(), subscripts.end(),
      [](const Subscript& item) { return std::holds_alternative<Kind>(item); });
}

Dims Inserted(const Dims& dims, int position, int64_t value) {
  std::vector<int64_t> values(dims.begin(), dims.end());
  values.insert(values.begin() + position, value);
  return values;
}

StatusOr<TensorView> WithNewAxis(const TensorView& view, int axis) {
  const TensorSpec spec(view.dtype(), Inserted(view.shape(), axis, 1),
                        Inserted(view.spec().byte_strides, axis, 0));
  AXISFOLD_RETURN_IF_ERROR(spec.Validate());
  return TensorView(view.data(), spec);
}

}  // namespace

StatusOr<Dims> ParseTuple(std::string_view text) {
  Dims values;
  for (const std::string_view item : ListItems(text, ",x")) {
    AXISFOLD_ASSIGN_OR_RETURN(const int64_t value, ParseInteger(item));
    values.push_back(value);
  }
  if (values.overflowed()) {
    return InvalidArgument("the rank is above the limit of ", kMaxRank);
  }
  return values;
}

StatusOr<Axes> ParseAxes(std::string_view text) {
  const std::string word = Canonical(text);
  if (text.empty() || word == "none" || word == "all") return Axes::All();
  AXISFOLD_ASSIGN_OR_RETURN(const Dims axes, ParseTuple(text));
  return Axes::Exactly(axes);
}

StatusOr<Range> ParseRange(std::string_view text) {
  std::vector<double> ends;
  for (const std::string_view item : ListItems(text, ",:")) {
    const std::string number(item);
    char* end = nullptr;
    ends.push_back(std::strtod(number.c_str(), &end));
    if (number.empty() || *end != '\0' || !std::isfinite(ends.back())) {
      return InvalidArgument("'", item, "' is not a finite number");
    }
  }
  if (ends.size() == 2 && ends[0] < ends[1]) return Range{ends[0], ends[1]};
  return InvalidArgument("'", text, "' is not LOW,HIGH with LOW below HIGH");
}

StatusOr<std::vector<Subscript>> ParseSubscripts(std::string_view text) {
  std::vector<Subscript> subscripts;
  for (const std::string_view item : ListItems(text, ",")) {
    AXISFOLD_ASSIGN_OR_RETURN(subscripts.emplace_back(), ParseSubscript(item));
  }
  if (Count<Ellipsis>(subscripts) > 1) {
    return InvalidArgument("there can be only one '...'");
  }
  return subscripts;
}

StatusOr<TensorView> Subscripted(TensorView view,
                                 const std::vector<Subscript>& subscripts) {
  const int64_t indexed = Count<int64_t>(subscripts) + Count<Slice>(subscripts);
  const int64_t skipped = view.rank() - indexed;
  if (skipped < 0) {
    return InvalidArgument(indexed, " indices are too many for shape ",
                           view.shape());
  }
  // From the right, so that an error names the axis as the user counts it.
  int axis = Count<Ellipsis>(subscripts) > 0 ? view.rank() : indexed;
  for (auto item = subscripts.rbegin(); item != subscripts.rend(); ++item) {
    if (const auto* index = std::get_if<int64_t>(&*item)) {
      AXISFOLD_ASSIGN_OR_RETURN(view, view.Indexed(--axis, *index));
    } else if (const auto* slice = std::get_if<Slice>(&*item)) {
      AXISFOLD_ASSIGN_OR_RETURN(view, view.Sliced(--axis, *slice));
    } else if (std::holds_alternative<Ellipsis>(*item)) {
      axis -= skipped;
    } else {
      AXISFOLD_ASSIGN_OR_RETURN(view, WithNewAxis(view, axis));
    }
  }
  return view;
}

}  // namespace axisfold::tool
