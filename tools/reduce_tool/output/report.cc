#include "tools/reduce_tool/output/report.h"

#include <algorithm>

#include "sdk/file.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

using internal::Write;

// A longer cell pushes its own row out of line, and does not widen every row.
constexpr int kMaxColumnWidth = 80;

}  // namespace

void Report::AddRow(std::vector<std::string> cells) {
  cells.resize(columns_.size(), FormatMissing(format_));
  cells.shrink_to_fit();
  rows_.push_back(std::move(cells));
}

Status Report::WriteTo(const Destination& destination) const {
  return destination.Write([this](std::FILE* file) {
    if (format_ == Format::kText) WriteText(file);
    if (format_ == Format::kJson) WriteJson(file);
    if (format_ == Format::kCsv) WriteCsv(file);
    return Status();
  });
}

std::vector<std::string> Report::Heading() const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.emplace_back(column.name);
  return names;
}

// Leaves out the columns in which every cell is missing.
void Report::WriteText(std::FILE* file) const {
  const std::vector<std::string> heading = Heading();
  std::vector<int> widths(columns_.size());
  for (const auto& row : rows_) {
    for (size_t c = 0; c < row.size(); ++c) {
      if (row[c].empty()) continue;
      widths[c] = std::max({widths[c], static_cast<int>(heading[c].size()),
                            std::min(DisplayWidth(row[c]), kMaxColumnWidth)});
    }
  }
  const auto write_row = [&](const std::vector<std::string>& row) {
    std::string line;
    for (size_t c = 0; c < row.size(); ++c) {
      if (widths[c] == 0) continue;
      const std::string cell = row[c].empty() ? "-" : row[c];
      const std::string pad(std::max(widths[c] - DisplayWidth(cell), 0), ' ');
      line += columns_[c].alignment == kLeft ? cell + pad : pad + cell;
      line += "  ";
    }
    Write(file, line.erase(line.find_last_not_of(' ') + 1) + "\n");
  };
  if (!rows_.empty()) write_row(heading);
  for (const auto& row : rows_) write_row(row);
  Write(file, notes_);
}

void Report::WriteJson(std::FILE* file) const {
  Write(file, "[");
  for (size_t r = 0; r < rows_.size(); ++r) {
    Write(file, r == 0 ? "\n  {" : ",\n  {");
    for (size_t c = 0; c < columns_.size(); ++c) {
      std::fprintf(file, "%s\"%s\": %s", c == 0 ? "" : ", ", columns_[c].name,
                   rows_[r][c].c_str());
    }
    Write(file, "}");
  }
  Write(file, "\n]\n");
}

void Report::WriteCsv(std::FILE* file) const {
  Write(file, Join(Heading(), ",") + "\n");
  for (const auto& row : rows_) Write(file, Join(row, ",") + "\n");
}

}  // namespace axisfold::tool
