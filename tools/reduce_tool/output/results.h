// An op's results, in each of the output formats.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_RESULTS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_RESULTS_H_

#include <cstdio>
#include <optional>
#include <vector>

#include "axisfold/reduce_op.h"
#include "axisfold/tensor.h"
#include "tools/reduce_tool/notation.h"
#include "tools/reduce_tool/output/destination.h"

namespace axisfold::tool {

struct Result {
  ResultInfo info;
  Tensor tensor;
};

// One or two, of the same shape.
using Results = std::vector<Result>;

// As NumPy prints arrays, with the middle of a long one left out.
void WriteText(const Results& results, std::FILE* file);

// {"NAME": {"dtype": ..., "shape": [...], "values": [[...], ...]}, ...}
void WriteJson(const Results& results, std::FILE* file);

// One result is a bare grid. Two are a table with a row for each element.
void WriteCsv(const Results& results, std::FILE* file);

Status WriteNpy(const Result& result, std::FILE* file);
Status WriteNpz(const Results& results, std::FILE* file);

struct PictureOptions {
  std::optional<Range> range;  // By default, that of the values.
  bool logarithmic = false;
  int zoom = 1;  // The side of an element, in pixels.
};

// Indices in a palette, and other values as a heat map.
Status WritePng(const Result& result, const PictureOptions& options,
                std::FILE* file);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_RESULTS_H_
