#include "tools/reduce_tool/output/picture.h"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "axisfold/cast.h"
#include "sdk/error.h"

namespace axisfold::tool {
namespace {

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

}  // namespace

Palette HeatPalette() { return PaletteOf(Heat); }
Palette LabelPalette() { return PaletteOf(Label); }

uint8_t HeatEntry(double value, double low, double high) {
  if (std::isnan(value)) return kNaN;
  if (std::isinf(value)) return value < 0 ? kBelow : kAbove;
  // Halves, because the range itself may overflow.
  const double share = (value / 2 - low / 2) / (high / 2 - low / 2);
  return Cast<uint8_t>(std::min(share, 1.0) * (kNumShades - 1));
}

Status Picture::WriteAsPng(std::FILE* file) const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = height;
  image.width = width;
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
