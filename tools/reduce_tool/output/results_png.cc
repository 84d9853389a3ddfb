// A 2-D result as a picture.

#include <glog/logging.h>

#include <algorithm>
#include <cmath>

#include "axisfold/cast.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/picture.h"
#include "tools/reduce_tool/output/results.h"

namespace axisfold::tool {
namespace {

constexpr int64_t kMaxSide = 1'000'000;  // What libpng, and so viewers, accept.
constexpr int64_t kMaxZoomedPixels = 1 << 28;

template <typename Visit>
void ForEachValue(const Tensor& tensor, const Visit& visit) {
  const auto read = VisitDType(tensor.dtype(), [](auto zero) {
    return +[](const void* data, int64_t index) {
      return Cast<double>(ReadElement<decltype(zero)>(data, index));
    };
  });
  for (int64_t i = 0, count = tensor.num_elements(); i < count; ++i) {
    visit(read(tensor.data(), i));
  }
}

uint8_t LabelEntry(double index) {
  return index < 0 ? uint8_t{kBelow} : Cast<int64_t>(index) % kNumShades;
}

// Of the finite values, or of the positive ones for a logarithmic scale.
Range RangeOf(const Tensor& tensor, bool logarithmic) {
  Range range{HUGE_VAL, -HUGE_VAL};
  ForEachValue(tensor, [&](double value) {
    if (!std::isfinite(value) || (logarithmic && value <= 0)) return;
    range = {std::min(range.low, value), std::max(range.high, value)};
  });
  return range;
}

void AddHeatPixels(const Tensor& tensor, const PictureOptions& options,
                   std::vector<uint8_t>& pixels) {
  const Range range =
      options.range ? *options.range : RangeOf(tensor, options.logarithmic);
  VLOG(1) << "the heat map runs from " << range.low << " to " << range.high;
  const auto scaled = [&](double value) {
    return options.logarithmic ? std::log(value) : value;
  };
  const double low = scaled(range.low);
  const double high = scaled(range.high);
  ForEachValue(tensor, [&](double value) {
    pixels.push_back(HeatEntry(scaled(value), low, high));
  });
}

Status Zoom(int zoom, Picture& picture) {
  const int64_t height = picture.height * zoom;
  const int64_t width = picture.width * zoom;
  if (std::max(height, width) > kMaxSide || height * width > kMaxZoomedPixels) {
    return InvalidArgument("--zoom=", zoom, " gives ", height, " by ", width,
                           " pixels, and the limit is ", kMaxSide,
                           " on a side and ", kMaxZoomedPixels, " in all");
  }
  std::vector<uint8_t> pixels;
  pixels.reserve(height * width);
  for (int64_t row = 0; row < height; ++row) {
    for (int64_t column = 0; column < picture.width; ++column) {
      pixels.insert(pixels.end(), zoom,
                    picture.pixels[row / zoom * picture.width + column]);
    }
  }
  picture = {height, width, std::move(pixels), picture.palette};
  return {};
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

Status WritePng(const Result& result, const PictureOptions& options,
                std::FILE* file) {
  AXISFOLD_ASSIGN_OR_RETURN(const Dims size,
                            PictureSize(result.tensor.shape()));
  const bool labels = result.info.rule == ResultRule::kIndex;
  Picture picture{
      size[0], size[1], {}, labels ? LabelPalette() : HeatPalette()};
  picture.pixels.reserve(size.product());
  if (labels) {
    ForEachValue(result.tensor, [&](double index) {
      picture.pixels.push_back(LabelEntry(index));
    });
  } else {
    AddHeatPixels(result.tensor, options, picture.pixels);
  }
  if (options.zoom > 1) AXISFOLD_RETURN_IF_ERROR(Zoom(options.zoom, picture));
  return picture.WriteAsPng(file);
}

}  // namespace axisfold::tool
