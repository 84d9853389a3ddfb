#include "tools/reduce_tool/output/values.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include "axisfold/cast.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

template <typename... Arguments>
std::string ToChars(Arguments... arguments) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), arguments...).ptr};
}

double Parse(const std::string& text) {
  return std::strtod(text.c_str(), nullptr);
}

double Rounded(double value, int digits) {
  return Parse(ToChars(value, std::chars_format::scientific, digits - 1));
}

// The double with the fewest decimal digits that rounds to `value` as a T.
template <typename T>
double Shortest(double value) {
  if constexpr (std::is_same_v<T, float>) {
    const auto narrow = static_cast<float>(value);
    const double brief = Parse(ToChars(narrow, std::chars_format::scientific));
    if (static_cast<float>(brief) == narrow) return brief;
  } else if constexpr (kIsHalf<T>) {
    if (std::abs(value) < 1e5 && value == std::trunc(value)) return value;
    for (int digits = 1; digits <= 5; ++digits) {
      const double brief = Rounded(value, digits);
      if (Cast<double>(Cast<T>(brief)) == value) return brief;
    }
  }
  return value;
}

// As Python's repr.
std::string FormatDouble(double value, Format format) {
  const bool json = format == Format::kJson;
  if (std::isnan(value)) return json ? "\"NaN\"" : "nan";
  if (std::isinf(value) && json) {
    return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  }
  const double magnitude = std::abs(value);
  if (magnitude >= 1e16 || (magnitude < 1e-4 && magnitude > 0)) {
    return ToChars(value, std::chars_format::scientific);
  }
  const std::string text = ToChars(value, std::chars_format::fixed);
  return value == std::trunc(value) ? text + ".0" : text;
}

}  // namespace

std::string FormatNumber(const Number& value, DType dtype, Format format) {
  if (const auto* real = std::get_if<double>(&value)) {
    if (format != Format::kText || !std::isfinite(*real)) {
      return FormatDouble(*real, format);
    }
    const auto shortest = [&](auto zero) {
      return Shortest<decltype(zero)>(*real);
    };
    return FormatDouble(VisitDType(dtype, shortest), format);
  }
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    return ToChars(*integer);
  }
  const uint64_t natural = std::get<uint64_t>(value);
  if (dtype != DType::kBool || format == Format::kCsv) return ToChars(natural);
  if (format == Format::kJson) return natural != 0 ? "true" : "false";
  return natural != 0 ? "True" : "False";
}

std::string FormatElement(const Tensor& tensor, int64_t index, Format format) {
  const Number value = VisitDType(tensor.dtype(), [&](auto zero) {
    return ToNumber(ReadElement<decltype(zero)>(tensor.data(), index));
  });
  return FormatNumber(value, tensor.dtype(), format);
}

std::string FormatFigure(double value, DType source, Format format) {
  const bool brief = format == Format::kText && SizeOf(source) < 8;
  return FormatDouble(brief ? Rounded(value, 9) : value, format);
}

std::string FormatBrief(double value, const char* pattern) {
  if (std::isnan(value)) return "nan";
  char text[32];
  std::snprintf(text, sizeof(text), pattern, value);
  return text;
}

std::string FormatString(std::string_view text, Format format) {
  if (format == Format::kJson) return JsonString(text);
  return format == Format::kCsv ? CsvField(text) : Printable(text);
}

std::string FormatMissing(Format format) {
  return format == Format::kJson ? "null" : "";
}

std::string FormatList(const std::vector<std::string>& items, Format format) {
  const std::string list = Join(items, ", ");
  if (format == Format::kJson) return "[" + list + "]";
  return FormatString("(" + list + (items.size() == 1 ? ",)" : ")"), format);
}

std::string FormatDims(const Dims& dims, Format format) {
  std::vector<std::string> items;
  for (const int64_t value : dims) items.push_back(ToChars(value));
  return FormatList(items, format);
}

std::string FormatPosition(int64_t index, const Dims& shape, Format format) {
  if (index < 0) return FormatMissing(format);
  return FormatDims(Unravel(index, shape), format);
}

}  // namespace axisfold::tool
