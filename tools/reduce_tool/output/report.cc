#include "tools/reduce_tool/output/report.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "sdk/file.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

using internal::Write;

// A longer cell pushes its own row out of line, and does not widen every row.
constexpr int kMaxColumnWidth = 80;
constexpr int kGap = 2;
constexpr int kPipeWidth = 120;
constexpr int kLeastWidth = 20;
constexpr int kLeastNameWidth = 8;

int WidthOf(std::FILE* file) {
  winsize size{};
  const bool known =
      ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? std::max<int>(size.ws_col, kLeastWidth) : kPipeWidth;
}

int LineWidth(const std::vector<int>& widths) {
  int total = -kGap;
  for (const int width : widths) total += width > 0 ? width + kGap : 0;
  return total;
}

}  // namespace

void Report::AddRow(std::vector<std::string> cells, const char* style) {
  cells.resize(columns_.size(), FormatMissing(format_));
  cells.shrink_to_fit();
  rows_.push_back({std::move(cells), style});
}

Status Report::WriteTo(const Destination& destination, bool wide) {
  return destination.Write([&](std::FILE* file) {
    if (format_ == Format::kText) WriteText(file, wide);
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

std::vector<int> Report::Widths() const {
  std::vector<int> widths(columns_.size());
  for (const Row& row : rows_) {
    for (size_t c = 0; c < columns_.size(); ++c) {
      if (row.cells[c].empty()) continue;
      widths[c] = std::max({widths[c], DisplayWidth(columns_[c].name),
                            DisplayWidth(row.cells[c])});
    }
  }
  return widths;
}

void Report::ShortenFigures() {
  for (Row& row : rows_) {
    for (size_t c = 0; c < columns_.size(); ++c) {
      std::string& cell = row.cells[c];
      if (columns_[c].kind != kFigure || cell.find('.') == std::string::npos) {
        continue;
      }
      const std::string brief =
          FormatBrief(std::strtod(cell.c_str(), nullptr), "%.4g");
      if (brief.size() + 2 < cell.size()) cell = brief;
    }
  }
}

// First figures give way, then columns, as long as names have less than their
// share, and then names.
std::vector<int> Report::WidthsWithin(int limit) {
  if (LineWidth(Widths()) > limit) ShortenFigures();
  const std::vector<int> natural = Widths();
  std::vector<int> widths = natural;
  const auto limit_names = [&](int most) {
    for (size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].kind == kName && widths[c] > 0) {
        widths[c] = std::min(natural[c], most);
      }
    }
  };
  limit_names(limit * 2 / 5);
  while (LineWidth(widths) > limit) {
    const auto expendability = [&](size_t c) {
      return widths[c] > 0 ? columns_[c].expendability : 0;
    };
    size_t dropped = 0;
    for (size_t c = 1; c < columns_.size(); ++c) {
      if (expendability(c) >= expendability(dropped)) dropped = c;
    }
    if (expendability(dropped) == 0) break;
    widths[dropped] = 0;
  }
  int most = limit;
  do {
    limit_names(most);
  } while (LineWidth(widths) > limit && --most >= kLeastNameWidth);
  return widths;
}

void Report::WriteText(std::FILE* file, bool wide) {
  const int limit = wide ? INT_MAX : WidthOf(file);
  const std::vector<int> widths = wide ? Widths() : WidthsWithin(limit);
  const auto write_row = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (size_t c = 0; c < cells.size(); ++c) {
      if (widths[c] == 0) continue;
      const std::string cell =
          cells[c].empty() ? "-" : Abridged(cells[c], widths[c]);
      const int width = wide ? std::min(widths[c], kMaxColumnWidth) : widths[c];
      const std::string pad(std::max(width - DisplayWidth(cell), 0), ' ');
      line += columns_[c].kind <= kWord ? cell + pad : pad + cell;
      line.append(kGap, ' ');
    }
    Write(file, line.erase(line.find_last_not_of(' ') + 1) + "\n");
  };
  if (!rows_.empty()) write_row(Heading());
  for (const Row& row : rows_) write_row(row.cells);
  for (const auto& [text, wraps] : notes_) {
    Write(file, wraps ? Wrapped(text, limit) : text);
  }
}

void Report::WriteHtmlTable(std::FILE* file) const {
  const std::vector<int> widths = Widths();
  const auto write_row = [&](const Row& row, const std::string& tag) {
    std::string line = std::string("<tr class=\"") + row.style + "\">";
    for (size_t c = 0; c < columns_.size(); ++c) {
      if (widths[c] == 0) continue;
      line.append("<").append(tag).append(
          columns_[c].kind <= kWord ? " class=\"word\">" : ">");
      line.append(HtmlText(row.cells[c])).append("</").append(tag).append(">");
    }
    Write(file, line + "</tr>\n");
  };
  Write(file, "<table>\n");
  write_row({Heading(), ""}, "th");
  for (const Row& row : rows_) write_row(row, "td");
  Write(file, "</table>\n");
}

void Report::WriteJson(std::FILE* file) const {
  Write(file, "[");
  for (size_t r = 0; r < rows_.size(); ++r) {
    Write(file, r == 0 ? "\n  {" : ",\n  {");
    for (size_t c = 0; c < columns_.size(); ++c) {
      std::fprintf(file, "%s\"%s\": %s", c == 0 ? "" : ", ", columns_[c].name,
                   rows_[r].cells[c].c_str());
    }
    Write(file, "}");
  }
  Write(file, "\n]\n");
}

void Report::WriteCsv(std::FILE* file) const {
  Write(file, Join(Heading(), ",") + "\n");
  for (const Row& row : rows_) Write(file, Join(row.cells, ",") + "\n");
}

}  // namespace axisfold::tool
