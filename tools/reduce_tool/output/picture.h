// Pictures with a colour map, so that a pixel is one byte.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_PICTURE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_PICTURE_H_

#include <array>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "axisfold/status.h"

namespace axisfold::tool {

using Colour = std::array<uint8_t, 3>;
using Palette = std::array<Colour, 256>;

// The last entries of either palette are for values that have no place in it.
enum Entry : uint8_t { kNumShades = 253, kBelow = kNumShades, kAbove, kNaN };

Palette HeatPalette();
Palette LabelPalette();

// Finite values outside the range get the shade of its end.
uint8_t HeatEntry(double value, double low, double high);

struct Picture {
  Status WriteAsPng(std::FILE* file) const;

  int64_t height;
  int64_t width;
  std::vector<uint8_t> pixels;
  Palette palette;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_PICTURE_H_
