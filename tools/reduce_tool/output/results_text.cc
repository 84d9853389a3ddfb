// Results as text, JSON and CSV.

#include <algorithm>
#include <functional>

#include "sdk/file.h"
#include "tools/reduce_tool/output/results.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

using internal::Write;

// NumPy's print options.
constexpr int64_t kElideAbove = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 75;

// What a walk through nested lists meets.
struct ListVisitor {
  std::function<void(std::string_view mark)> mark;  // A bracket, or "...".
  std::function<void(int axis)> gap;
  std::function<void(int64_t index)> element;
  bool elide = false;
};

void WalkLists(const Dims& shape, const ListVisitor& visit, int axis = 0,
               int64_t outer_index = 0) {
  if (axis == shape.size()) return visit.element(outer_index);
  const int64_t extent = shape[axis];
  visit.mark("[");
  for (int64_t i = 0; i < extent; ++i) {
    if (i > 0) visit.gap(axis);
    if (visit.elide && i == kEdgeItems && extent > 2 * kEdgeItems) {
      visit.mark("...");
      visit.gap(axis);
      i = extent - kEdgeItems;
    }
    WalkLists(shape, visit, axis + 1, outer_index * extent + i);
  }
  visit.mark("]");
}

// Empty lists could nest to any size, and show nothing that the shape does not.
Dims ShownShape(const Tensor& tensor) {
  return tensor.num_elements() == 0 ? Dims{0} : tensor.shape();
}

void WriteAligned(const Tensor& tensor, std::FILE* file) {
  const Dims shape = ShownShape(tensor);
  const bool elide = tensor.num_elements() > kElideAbove;
  const auto text_of = [&](int64_t index) {
    return FormatElement(tensor, index, Format::kText);
  };

  size_t width = 0;
  const auto ignore = [](auto) {};
  const auto measure = [&](int64_t index) {
    width = std::max(width, text_of(index).size());
  };
  WalkLists(shape, {ignore, ignore, measure, elide});

  std::string line;
  const auto mark = [&](std::string_view text) { line += text; };
  const auto gap = [&](int axis) {
    const int inner_axes = shape.size() - 1 - axis;
    if (inner_axes == 0 && line.size() + width + shape.size() < kLineWidth) {
      line += ' ';
      return;
    }
    Write(file, line.append(std::max(inner_axes, 1), '\n'));
    line.assign(axis + 1, ' ');
  };
  const auto element = [&](int64_t index) {
    const std::string text = text_of(index);
    line.append(width - text.size(), ' ').append(text);
  };
  WalkLists(shape, {mark, gap, element, elide});
  Write(file, line + "\n");
}

void WriteCsvGrid(const Tensor& tensor, std::FILE* file) {
  const int64_t columns =
      tensor.rank() < 2 ? 1 : tensor.shape()[tensor.rank() - 1];
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    Write(file, FormatElement(tensor, i, Format::kCsv));
    Write(file, (i + 1) % columns == 0 ? "\n" : ",");
  }
}

void WriteCsvTable(const Results& results, std::FILE* file) {
  const Tensor& first = results[0].tensor;
  std::vector<std::string> row(first.rank());
  for (int axis = 0; axis < first.rank(); ++axis) {
    row[axis] = "axis" + std::to_string(axis);
  }
  for (const Result& result : results) row.emplace_back(result.info.name);
  Write(file, Join(row, ",") + "\n");

  for (int64_t i = 0; i < first.num_elements(); ++i) {
    row.clear();
    for (const int64_t position : Unravel(i, first.shape())) {
      row.push_back(std::to_string(position));
    }
    for (const Result& result : results) {
      row.push_back(FormatElement(result.tensor, i, Format::kCsv));
    }
    Write(file, Join(row, ",") + "\n");
  }
}

}  // namespace

void WriteText(const Results& results, std::FILE* file) {
  for (const auto& [info, tensor] : results) {
    std::fprintf(file, "%s: shape %s, %s\n", info.name,
                 FormatDims(tensor.shape(), Format::kText).c_str(),
                 NameOf(tensor.dtype()));
    WriteAligned(tensor, file);
  }
}

void WriteJson(const Results& results, std::FILE* file) {
  const char* before = "{\n";
  for (const Result& result : results) {
    const Tensor& tensor = result.tensor;
    std::fprintf(file, R"(%s  "%s": {"dtype": "%s", "shape": %s, "values": )",
                 before, result.info.name, NameOf(tensor.dtype()),
                 FormatDims(tensor.shape(), Format::kJson).c_str());
    WalkLists(ShownShape(tensor),
              {[&](std::string_view mark) { Write(file, mark); },
               [&](int /*axis*/) { Write(file, ", "); },
               [&](int64_t index) {
                 Write(file, FormatElement(tensor, index, Format::kJson));
               }});
    before = "},\n";
  }
  Write(file, "}\n}\n");
}

void WriteCsv(const Results& results, std::FILE* file) {
  if (results.size() == 1) return WriteCsvGrid(results[0].tensor, file);
  WriteCsvTable(results, file);
}

}  // namespace axisfold::tool
