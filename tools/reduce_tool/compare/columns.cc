#include "tools/reduce_tool/compare/columns.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/values.h"
#include "tools/reduce_tool/spelling.h"

namespace axisfold::tool {
namespace {

using Judged = const LayerResult&;
// Nothing, if the layer has no such cell.
using Cell = std::optional<std::string>;

struct Style {
  Format format;  // Not HTML, whose cells are text.
  bool brief;
};

struct Column {
  const char* name;
  Report::Kind kind;
  std::function<Cell(Judged, Style)> cell;
  // For the columns that --sort takes. Higher is worse.
  std::function<std::optional<double>(Judged)> badness = nullptr;
};

enum Worse { kHigher = 1, kLower = -1 };

template <typename Source, typename Get>
auto Getter(std::optional<Source> LayerResult::*source, Get get) {
  return [=](Judged layer) -> std::optional<double> {
    if (!(layer.*source)) return std::nullopt;
    return std::invoke(get, *(layer.*source));
  };
}

Column Figure(const char* name,
              const std::function<std::optional<double>(Judged)>& get,
              Worse worse = kHigher, const char* brief = "%.3g") {
  const auto cell = [=](Judged layer, Style style) -> Cell {
    const std::optional<double> value = get(layer);
    if (!value) return std::nullopt;
    if (style.brief) return FormatBrief(*value, brief);
    const bool a_is_wider = SizeOf(layer.a->dtype) > SizeOf(layer.b->dtype);
    return FormatFigure(*value, (a_is_wider ? layer.a : layer.b)->dtype,
                        style.format);
  };
  const auto badness = [=](Judged layer) -> std::optional<double> {
    const std::optional<double> value = get(layer);
    if (!value) return std::nullopt;
    if (std::isnan(*value)) return layer.fails() ? HUGE_VAL : -HUGE_VAL;
    return *value * worse;
  };
  return {name, Report::kCount, cell, badness};
}

// A count that is `rare` is left out of brief tables where it is zero.
Column Count(const char* name, int64_t Comparison::*count, bool rare = false) {
  const auto cell = [=](Judged layer, Style style) -> Cell {
    if (!layer.found || (rare && style.brief && *layer.found.*count == 0)) {
      return std::nullopt;
    }
    return std::to_string(*layer.found.*count);
  };
  return {name, Report::kCount, cell, Getter(&LayerResult::found, count)};
}

Column Position(const char* name, int64_t (*get)(const Comparison&)) {
  return {name, Report::kWord, [=](Judged layer, Style style) -> Cell {
            if (!layer.found) return std::nullopt;
            return FormatPosition(get(*layer.found), layer.b->shape,
                                  style.format);
          }};
}

Cell Name(Judged layer, Style style) {
  return FormatString(*layer.pair.name, style.format);
}

Cell NameInB(Judged layer, Style style) {
  if (layer.pair.b == nullptr) return std::nullopt;
  return FormatString(layer.pair.b->name, style.format);
}

Cell ResultCell(Judged layer, Style style) {
  return FormatString(NameOf(layer.verdict), style.format);
}

template <auto kSide>
Cell Type(Judged layer, Style style) {
  if (!(layer.*kSide)) return std::nullopt;
  return FormatString(NameOf((layer.*kSide)->dtype), style.format);
}

template <auto kSide>
Cell Shape(Judged layer, Style style) {
  if (!(layer.*kSide)) return std::nullopt;
  return FormatDims((layer.*kSide)->shape, style.format);
}

// Text shows what is B's only where it is not A's.
template <auto kOfB, auto kOfA>
Cell IfOther(Judged layer, Style style) {
  Cell cell = kOfB(layer, style);
  return style.format == Format::kText && cell == kOfA(layer, style) ? Cell()
                                                                     : cell;
}

Cell Transposition(Judged layer, Style style) {
  if (layer.transposition.empty()) return std::nullopt;
  return FormatDims(layer.transposition, style.format);
}

// In the order of JSON and CSV, where new columns go last.
const std::vector<Column>& AllColumns() {
  constexpr auto kA = &LayerResult::a;
  constexpr auto kB = &LayerResult::b;
  const auto found = [](auto get) { return Getter(&LayerResult::found, get); };
  const auto classes = [](auto get) {
    return Getter(&LayerResult::classes, get);
  };
  using Found = const Comparison&;
  static const std::vector<Column> columns = {
      {"name", Report::kName, Name},
      {"result", Report::kWord, ResultCell},
      {"dtype", Report::kWord, Type<kA>},
      {"dtype_b", Report::kWord, IfOther<Type<kB>, Type<kA>>},
      {"shape", Report::kWord, Shape<kA>},
      {"shape_b", Report::kWord, IfOther<Shape<kB>, Shape<kA>>},
      Count("mismatches", &Comparison::mismatch_count),
      Count("nonfinite", &Comparison::nonfinite_mismatch_count, true),
      Position("first_mismatch", [](Found f) { return f.first_mismatch; }),
      Figure("max_abs", found([](Found f) { return f.absolute.value; })),
      Position("max_abs_at", [](Found f) { return f.absolute.position; }),
      Figure("max_rel", found([](Found f) { return f.relative.value; })),
      Position("max_rel_at", [](Found f) { return f.relative.position; }),
      Figure("rmse", found(&Comparison::rmse)),
      Figure("cosine", found(&Comparison::cosine), kLower, "%.6f"),
      Figure("sqnr_db", found(&Comparison::sqnr_db), kLower, "%.1f"),
      Figure("mean_abs", found(&Comparison::mean_absolute)),
      Figure("p99_abs", found(&Comparison::p99_absolute)),
      Figure("top1", classes(&ClassAgreement::top1), kLower, "%.4f"),
      Figure("kl", classes(&ClassAgreement::kl)),
      Count("compared", &Comparison::finite_count),
      Count("huge", &Comparison::huge_count, true),
      {"name_b", Report::kName, IfOther<NameInB, Name>},
      {"transpose", Report::kWord, Transposition},
  };
  return columns;
}

const Column& ColumnNamed(std::string_view name) {
  return *std::find_if(
      AllColumns().begin(), AllColumns().end(),
      [&](const Column& column) { return column.name == name; });
}

// The most telling first, which is also what stays when there is little room.
std::vector<const Column*> BriefColumns(const ComparisonRules& rules) {
  const bool counts_mismatches =
      !rules.has_thresholds() || rules.tolerance_was_given;
  std::vector<const Column*> columns;
  for (const std::string_view name : std::initializer_list<std::string_view>{
           "name", "result", rules.sort_column, "cosine", "sqnr_db",
           "nonfinite", "top1", "kl", counts_mismatches ? "mismatches" : "",
           "max_abs", "mean_abs", "p99_abs", "huge",
           counts_mismatches ? "first_mismatch" : "", "max_abs_at", "shape",
           "shape_b", "dtype", "dtype_b"}) {
    if (name.empty() ||
        std::count(columns.begin(), columns.end(), &ColumnNamed(name)) > 0) {
      continue;
    }
    columns.push_back(&ColumnNamed(name));
  }
  return columns;
}

}  // namespace

StatusOr<std::string> ChooseSortColumn(std::string_view typed) {
  constexpr std::pair<const char*, const char*> kAliases[] = {
      {"sqnr", "sqnr_db"},
      {"cos", "cosine"},
      {"mean", "mean_abs"},
      {"p99", "p99_abs"}};
  for (const auto& [alias, name] : kAliases) {
    if (Canonical(typed) == alias) return std::string(name);
  }
  std::vector<std::string> names;
  for (const Column& column : AllColumns()) {
    if (column.badness) names.emplace_back(column.name);
  }
  AXISFOLD_ASSIGN_OR_RETURN(const size_t index, Choose("figure", typed, names));
  return names[index];
}

void SortWorstFirst(std::string_view column,
                    std::vector<const LayerResult*>& layers) {
  const auto& badness = ColumnNamed(column).badness;
  std::stable_sort(layers.begin(), layers.end(),
                   [&](const LayerResult* a, const LayerResult* b) {
                     return badness(*a) > badness(*b);
                   });
}

Report Tabulate(const std::vector<LayerResult>& layers,
                const ComparisonRules& rules, Format format, bool wide) {
  const Format of_cells = format == Format::kHtml ? Format::kText : format;
  const Style style{of_cells, of_cells == Format::kText && !wide};
  std::vector<const Column*> columns;
  if (style.brief) columns = BriefColumns(rules);
  // A page has room for the rest.
  for (const Column& column : AllColumns()) {
    if (style.brief && format == Format::kText) break;
    if (std::count(columns.begin(), columns.end(), &column) == 0) {
      columns.push_back(&column);
    }
  }
  std::vector<Report::Column> heading;
  heading.reserve(columns.size());
  for (const Column* column : columns) {
    // The name and the result always stay.
    const int expendability = std::max<int>(heading.size(), 1) - 1;
    heading.push_back({column->name, column->kind, expendability});
  }

  std::vector<const LayerResult*> rows;
  rows.reserve(layers.size());
  for (Judged layer : layers) rows.push_back(&layer);
  if (!rules.sort_column.empty()) SortWorstFirst(rules.sort_column, rows);
  Report report(format, std::move(heading));
  for (const LayerResult* layer : rows) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const Column* column : columns) {
      cells.push_back(
          column->cell(*layer, style).value_or(FormatMissing(format)));
    }
    report.AddRow(std::move(cells), layer->fails()       ? "fails"
                                    : layer->is_paired() ? ""
                                                         : "unpaired");
  }
  return report;
}

}  // namespace axisfold::tool
