// A table with a row for each tensor, as `stats` and `compare` give it.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_REPORT_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_REPORT_H_

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "tools/reduce_tool/output/destination.h"

namespace axisfold::tool {

class Report {
 public:
  // In text, names lose their middle and figures their last digits to make
  // room.
  enum Kind { kName, kWord, kCount, kFigure };
  struct Column {
    const char* name;
    Kind kind;
    // Text that is too wide drops the column with the highest, unless that is
    // 0.
    int expendability = 0;
  };

  Report(Format format, std::vector<Column> columns)
      : format_(format), columns_(std::move(columns)) {}

  // The cells are in the report's format; for HTML, that of text. Those after
  // the last are missing. `style` is the row's class in HTML.
  void AddRow(std::vector<std::string> cells, const char* style = "");

  // These follow the table, in text alone. A sentence is wrapped.
  void AddSentence(std::string text) {
    notes_.push_back({std::move(text), true});
  }
  void AddDrawing(std::string text) {
    notes_.push_back({std::move(text), false});
  }

  bool empty() const { return rows_.empty(); }

  // Unless it is `wide`, text fits the terminal, or else 120 columns.
  Status WriteTo(const Destination& destination, bool wide);
  void WriteHtmlTable(std::FILE* file) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    const char* style;
  };
  struct Note {
    std::string text;
    bool wraps;
  };

  // A column in which every cell is missing has width 0.
  std::vector<int> Widths() const;
  std::vector<int> WidthsWithin(int limit);
  void ShortenFigures();

  void WriteText(std::FILE* file, bool wide);
  void WriteJson(std::FILE* file) const;
  void WriteCsv(std::FILE* file) const;
  std::vector<std::string> Heading() const;

  Format format_;
  std::vector<Column> columns_;
  std::vector<Row> rows_;
  std::vector<Note> notes_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_REPORT_H_
