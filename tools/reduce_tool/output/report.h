// A table with a row for each tensor, as `stats` and `compare` give it.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_REPORT_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_REPORT_H_

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "tools/reduce_tool/output/destination.h"

namespace axisfold::tool {

class Report {
 public:
  enum Alignment { kLeft, kRight };
  struct Column {
    const char* name;
    Alignment alignment = kRight;
  };

  Report(Format format, std::vector<Column> columns)
      : format_(format), columns_(std::move(columns)) {}

  // The cells are in the report's format. Those after the last are missing.
  void AddRow(std::vector<std::string> cells);

  // Text that follows the table. JSON and CSV have no place for it.
  void AddNote(std::string_view text) { notes_ += text; }

  bool empty() const { return rows_.empty(); }
  Status WriteTo(const Destination& destination) const;

 private:
  void WriteText(std::FILE* file) const;
  void WriteJson(std::FILE* file) const;
  void WriteCsv(std::FILE* file) const;
  std::vector<std::string> Heading() const;

  Format format_;
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
  std::string notes_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_REPORT_H_
