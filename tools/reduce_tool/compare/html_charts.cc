#include "tools/reduce_tool/compare/html_charts.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "sdk/error.h"
#include "sdk/file.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/picture.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

// An SVG image. Text is escaped here, and nowhere else.
class Drawing {
 public:
  Drawing(int width, int height, const char* label) {
    svg_.precision(5);
    svg_ << R"(<svg role="img" aria-label=")" << label << R"(" viewBox="0 0 )"
         << width << ' ' << height << "\">\n";
  }

  void Line(const char* style, double x1, double y1, double x2, double y2) {
    Open("path", style) << " d=\"M" << x1 << ' ' << y1 << 'L' << x2 << ' ' << y2
                        << "\"/>\n";
  }
  void Dot(const char* style, double x, double y, double radius,
           const std::string& tip) {
    Open("circle", style) << " cx=\"" << x << "\" cy=\"" << y << "\" r=\""
                          << radius << '"';
    CloseWithTip("circle", tip);
  }
  void Box(const char* style, double x, double y, double width, double height,
           const std::string& tip) {
    Open("rect", style) << " x=\"" << x << "\" y=\"" << y << "\" width=\""
                        << width << "\" height=\"" << height << '"';
    CloseWithTip("rect", tip);
  }
  // `style` is start, middle or end.
  void Text(const char* style, double x, double y, const std::string& text) {
    Open("text", style) << " x=\"" << x << "\" y=\"" << y << "\">"
                        << HtmlText(text) << "</text>\n";
  }

  std::string Finish() const { return svg_.str() + "</svg>\n"; }

 private:
  std::ostream& Open(const char* tag, const char* style) {
    return svg_ << '<' << tag << " class=\"" << style << '"';
  }
  void CloseWithTip(const char* tag, const std::string& tip) {
    svg_ << "><title>" << HtmlText(tip) << "</title></" << tag << ">\n";
  }

  std::ostringstream svg_;
};

// Maps [low, high] to [from, to].
struct Scale {
  double operator()(double value) const {
    return from + (value - low) / (high - low) * (to - from);
  }

  double low, high, from, to;
};

// 1, 2 or 5 times a power of ten, and at least 1.
double RoundStep(double range, int most_steps) {
  const double least = std::max(range / most_steps, 1.0);
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const int factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

class SqnrPlot {
 public:
  SqnrPlot(const Overview& overview, const Thresholds& thresholds) {
    for (const LayerResult& layer : overview.layers) {
      if (layer.is_paired()) layers_.push_back(&layer);
    }
    const double threshold = thresholds.min_sqnr_db.value_or(NAN);
    DrawAxes(threshold);
    if (std::isfinite(threshold)) {
      drawing_.Line("limit", kLeft, y_(threshold), kRight, y_(threshold));
      drawing_.Text("end", kRight, y_(threshold) - 9, "--min_sqnr");
    }
    DrawLayers();
    Mark(overview.first_failure, "first to fail", kBottom - 26);
    Mark(overview.after_drop, "largest drop", kBottom - 10);
  }

  std::string Finish() const { return drawing_.Finish(); }

 private:
  // Exact layers have a line above the plot, and those with no figure one
  // below.
  static constexpr double kLeft = 64, kRight = 1090;
  static constexpr double kExact = 12, kTop = 36, kBottom = 236,
                          kNoFigure = 256;

  void DrawAxes(double threshold) {
    double low = std::isfinite(threshold) ? std::min(threshold, 0.0) : 0;
    double high = std::isfinite(threshold) ? std::max(threshold, 10.0) : 10;
    for (const LayerResult* layer : layers_) {
      if (!std::isfinite(layer->sqnr_db())) continue;
      low = std::min(low, layer->sqnr_db());
      high = std::max(high, layer->sqnr_db());
    }
    const double step = RoundStep(high / 2 - low / 2, 4);
    const int first = std::floor(low / step);
    const int last = std::ceil(high / step);
    y_ = {first * step, last * step, kBottom, kTop};
    x_ = {0.5, std::max<size_t>(layers_.size(), 1) + 0.5, kLeft, kRight};
    const auto rule = [&](double y, const std::string& label) {
      drawing_.Line("grid", kLeft, y, kRight, y);
      drawing_.Text("end", kLeft - 8, y, label);
    };
    for (int i = first; i <= last; ++i) {
      rule(y_(i * step), FormatBrief(i * step, "%g dB"));
    }
    rule(kExact, "exact");
    rule(kNoFigure, "none");
    const size_t spacing = RoundStep(layers_.size(), 12);
    for (size_t number = spacing; number <= layers_.size(); number += spacing) {
      drawing_.Text("middle", x_(number), kNoFigure + 18,
                    std::to_string(number));
    }
  }

  double YOf(const LayerResult& layer) const {
    const double db = layer.sqnr_db();
    return std::isfinite(db) ? y_(db) : db > 0 ? kExact : kNoFigure;
  }

  void DrawLayers() {
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < layers_.size(); ++i) {
      if (!std::isfinite(layers_[i]->sqnr_db())) continue;
      if (previous < i) {
        drawing_.Line("trace", x_(previous + 1), YOf(*layers_[previous]),
                      x_(i + 1), YOf(*layers_[i]));
      }
      previous = i;
    }
    const double radius = layers_.size() > 100 ? 2.4 : 4;
    for (size_t i = 0; i < layers_.size(); ++i) {
      const LayerResult& layer = *layers_[i];
      const std::string figure =
          layer.found ? FormatBrief(layer.sqnr_db(), ", %.1f dB") : "";
      drawing_.Dot(
          layer.fails() ? "fails" : "passes", x_(i + 1), YOf(layer), radius,
          Printable(*layer.pair.name) + ": " + NameOf(layer.verdict) + figure);
    }
  }

  void Mark(const LayerResult* layer, const char* label, double y) {
    if (layer == nullptr) return;
    const double x = x_(std::find(layers_.begin(), layers_.end(), layer) -
                        layers_.begin() + 1);
    const bool leftwards = x > kRight - 100;
    drawing_.Line("mark", x, kExact, x, kNoFigure);
    drawing_.Text(leftwards ? "end strong" : "start strong",
                  x + (leftwards ? -6 : 6), y, label);
  }

  std::vector<const LayerResult*> layers_;
  Drawing drawing_{1100, 284, "SQNR by layer"};
  Scale x_{};
  Scale y_{};
};

std::string Base64(std::string_view bytes) {
  constexpr char kDigits[] =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += 3) {
    const size_t count = std::min<size_t>(bytes.size() - i, 3);
    uint32_t bits = 0;
    for (size_t j = 0; j < count; ++j) {
      bits |= static_cast<uint8_t>(bytes[i + j]) << (16 - 8 * j);
    }
    for (size_t j = 0; j < 4; ++j) {
      text += j <= count ? kDigits[bits >> (18 - 6 * j) & 63] : '=';
    }
  }
  return text;
}

StatusOr<std::string> Image(const Picture& picture, const char* style) {
  char* data = nullptr;
  size_t size = 0;
  internal::File stream(open_memstream(&data, &size));
  if (stream == nullptr) return OutOfMemory();
  const Status written = picture.WriteAsPng(stream.get());
  stream.reset();
  const std::unique_ptr<char, decltype(&std::free)> owner(data, std::free);
  AXISFOLD_RETURN_IF_ERROR(written);
  return std::string("<img class=\"") + style + "\" alt=\"" + style +
         R"(" src="data:image/png;base64,)" + Base64({data, size}) + "\">";
}

std::string Swatch(const Colour& colour, const char* meaning) {
  return "<span><i style=\"background:rgb(" + std::to_string(colour[0]) + "," +
         std::to_string(colour[1]) + "," + std::to_string(colour[2]) +
         ")\"></i>" + meaning + "</span>";
}

}  // namespace

std::string SqnrChart(const Overview& overview, const Thresholds& thresholds) {
  return SqnrPlot(overview, thresholds).Finish();
}

std::string ErrorHistogram(const ErrorProfile& profile) {
  constexpr double kLeft = 44, kRight = 500, kTop = 8, kBottom = 176;
  const std::vector<int64_t>& counts = profile.counts;
  const double bins = counts.size();
  const int64_t tallest = *std::max_element(counts.begin(), counts.end());
  const int decades = std::ceil(std::log10(std::max<int64_t>(tallest, 10)));
  // From below 1, so that a single error has a bar.
  const Scale y{-0.5, static_cast<double>(decades), kBottom, kTop};
  const Scale x{0, bins, kLeft, kRight};

  Drawing drawing(520, 200, "Histogram of errors");
  for (int decade = 0; decade <= decades; ++decade) {
    drawing.Line("grid", kLeft, y(decade), kRight, y(decade));
    drawing.Text("end", kLeft - 6, y(decade),
                 decade < 4 ? FormatBrief(std::pow(10, decade), "%g")
                            : "1e" + std::to_string(decade));
  }
  const auto edge = [&](double bin) {
    return FormatBrief((2 * bin / bins - 1) * profile.largest);
  };
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    const double top = y(std::log10(counts[i]));
    drawing.Box(
        "passes", x(i), top, x(1) - x(0) - 1, kBottom - top,
        std::to_string(counts[i]) + " from " + edge(i) + " to " + edge(i + 1));
  }
  drawing.Line("trace", kLeft, kBottom, kRight, kBottom);
  drawing.Text("start", kLeft, kBottom + 14, edge(0));
  drawing.Text("middle", x(bins / 2), kBottom + 14, "0");
  drawing.Text("end", kRight, kBottom + 14, edge(bins));
  return drawing.Finish();
}

StatusOr<std::string> HeatMap(const ErrorProfile& profile) {
  Picture map{profile.height, profile.width, {}, HeatPalette()};
  map.palette[kBelow] = {214, 218, 224};
  for (const double cell : profile.cells) {
    map.pixels.push_back(std::isnan(cell) ? uint8_t{kBelow}
                         : std::isinf(cell)
                             ? uint8_t{kNaN}
                             : HeatEntry(cell, 0, profile.largest));
  }
  Picture ramp{1, kNumShades, {}, map.palette};
  for (int shade = 0; shade < kNumShades; ++shade) ramp.pixels.push_back(shade);
  AXISFOLD_ASSIGN_OR_RETURN(std::string html, Image(map, "heat map"));
  AXISFOLD_ASSIGN_OR_RETURN(const std::string scale,
                            Image(ramp, "colour scale"));

  html += "\n<div class=\"legend\"><span>0" + scale +
          FormatBrief(profile.largest) + "</span>";
  for (const auto& [entry, meaning] :
       {std::pair(kBelow, "left out"), {kNaN, "NaN or infinity"}}) {
    if (std::count(map.pixels.begin(), map.pixels.end(), entry) > 0) {
      html += Swatch(map.palette[entry], meaning);
    }
  }
  return html + "</div>\n";
}

}  // namespace axisfold::tool
