// A 2-D result as a picture with a colour map, so that a pixel is one byte.

#include <glog/logging.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "axisfold/cast.h"
#include "axisfold/inspect.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/results.h"

namespace axisfold::tool {
namespace {

using Colour = std::array<uint8_t, 3>;
using Palette = std::array<Colour, 256>;

constexpr int64_t kMaxSide = 1'000'000;  // What libpng, and so viewers, accept.

// The last entries of either palette are for values that have no place in it.
enum Entry : uint8_t { kNumShades = 253, kBelow = kNumShades, kAbove, kNaN };

Palette PaletteOf(Colour (*shade)(int)) {
  Palette palette;
  for (int i = 0; i < kNumShades; ++i) palette[i] = shade(i);
  palette[kBelow] = {0, 0, 0};
  palette[kAbove] = {255, 255, 255};
  palette[kNaN] = {255, 0, 255};
  return palette;
}

// From night blue through teal to yellow. Lightness rises all the way, so the
// order survives in grey and for the colour-blind.
Colour Heat(int shade) {
  constexpr Colour kStops[] = {{28, 16, 82},
                               {42, 84, 150},
                               {30, 148, 146},
                               {112, 200, 92},
                               {252, 236, 60}};
  const double at = 4.0 * shade / (kNumShades - 1);
  const int stop = std::min(static_cast<int>(at), 3);
  Colour colour;
  for (int c = 0; c < 3; ++c) {
    const int rise = kStops[stop + 1][c] - kStops[stop][c];
    colour[c] = Cast<uint8_t>(kStops[stop][c] + rise * (at - stop));
  }
  return colour;
}

// Hues a golden angle apart, at three brightnesses, keep near labels distinct.
// Label 0 is usually the background, and is dark grey.
Colour Label(int label) {
  if (label == 0) return {48, 48, 48};
  constexpr double kGoldenAngle = 2.399963;
  constexpr double kThirdOfTurn = 2.094395;
  const double brightness = 255 - 52 * ((label - 1) % 3);
  Colour colour;
  for (int c = 0; c < 3; ++c) {
    const double wave = std::cos(kGoldenAngle * (label - 1) - kThirdOfTurn * c);
    colour[c] = Cast<uint8_t>(brightness * (0.56 + 0.44 * wave));
  }
  return colour;
}

template <typename ToEntry>
std::vector<uint8_t> Pixels(const Tensor& tensor, const ToEntry& to_entry) {
  const auto read = VisitDType(tensor.dtype(), [](auto zero) {
    return +[](const void* data, int64_t index) {
      return Cast<double>(ReadElement<decltype(zero)>(data, index));
    };
  });
  std::vector<uint8_t> pixels(tensor.num_elements());
  for (size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = to_entry(read(tensor.data(), i));
  }
  return pixels;
}

uint8_t LabelEntry(double index) {
  return index < 0 ? uint8_t{kBelow} : Cast<int64_t>(index) % kNumShades;
}

StatusOr<std::vector<uint8_t>> HeatPixels(const Tensor& tensor) {
  AXISFOLD_ASSIGN_OR_RETURN(const Summary summary, Summarize(tensor));
  const double low = ToDouble(summary.min);
  const double high = ToDouble(summary.max);
  VLOG(1) << "the heat map runs from " << low << " to " << high;
  // Halves, because the range itself may overflow.
  const double half_range = high / 2 - low / 2;
  return Pixels(tensor, [&](double value) -> uint8_t {
    if (std::isnan(value)) return kNaN;
    if (std::isinf(value)) return value < 0 ? kBelow : kAbove;
    return Cast<uint8_t>((value / 2 - low / 2) / half_range * (kNumShades - 1));
  });
}

// Height and width. Other axes, such as a batch of one, must have extent 1.
StatusOr<Dims> PictureSize(const Dims& shape) {
  Dims size;
  int spare = shape.size() - 2;
  for (const int64_t extent : shape) {
    if (extent != 1 || spare-- <= 0) size.push_back(extent);
  }
  if (size.size() != 2) {
    return InvalidArgument("a picture needs a 2-D result, but this has shape ",
                           shape, "; see --axes and --slice");
  }
  if (std::min(size[0], size[1]) < 1 || std::max(size[0], size[1]) > kMaxSide) {
    return InvalidArgument("a picture's sides must be from 1 to ", kMaxSide,
                           ", but the result has shape ", shape);
  }
  return size;
}

}  // namespace

Status WritePng(const Result& result, std::FILE* file) {
  AXISFOLD_ASSIGN_OR_RETURN(const Dims size,
                            PictureSize(result.tensor.shape()));
  const bool labels = result.info.rule == ResultRule::kIndex;
  const Palette palette = PaletteOf(labels ? Label : Heat);
  AXISFOLD_ASSIGN_OR_RETURN(
      const std::vector<uint8_t> pixels,
      labels ? Pixels(result.tensor, LabelEntry) : HeatPixels(result.tensor));

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = size[0];
  image.width = size[1];
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = palette.size();
  if (png_image_write_to_stdio(&image, file, 0, pixels.data(), 0,
                               palette.data()) == 0) {
    return Error(StatusCode::kIoError,
                 "cannot write the picture: ", image.message);
  }
  return {};
}

}  // namespace axisfold::tool
