#include "tools/reduce_tool/output/text.h"

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cwchar>
#include <cwctype>
#include <nlohmann/json.hpp>

namespace axisfold::tool {
namespace {

struct Glyph {
  size_t bytes = 1;
  int width = -1;  // Negative if it is not safe to show.
};

bool ReordersText(wchar_t code) {
  return code == 0x061C || code == 0x200E || code == 0x200F ||
         (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

Glyph FirstGlyph(std::string_view text) {
  if (text[0] >= ' ' && text[0] <= '~') return {1, 1};
  // Loading a locale takes longer than a small job, so it waits until needed.
  [[maybe_unused]] static const char* const locale =
      std::setlocale(LC_CTYPE, "C.UTF-8");
  wchar_t code = 0;
  std::mbstate_t state{};
  const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  if (bytes == 0 || bytes > text.size()) return {};
  const bool safe = std::iswprint(code) != 0 && !ReordersText(code);
  return {bytes, safe ? wcwidth(code) : -1};
}

// How many bytes of `text` fit in `width` columns.
size_t BytesWithin(std::string_view text, int width) {
  size_t bytes = 0;
  while (bytes < text.size()) {
    const Glyph glyph = FirstGlyph(text.substr(bytes));
    if ((width -= std::max(glyph.width, 0)) < 0) break;
    bytes += glyph.bytes;
  }
  return bytes;
}

}  // namespace

std::string Join(const std::vector<std::string>& parts,
                 std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) joined += separator;
    joined += parts[i];
  }
  return joined;
}

std::string FirstFew(const std::vector<std::string>& names) {
  constexpr size_t kShown = 3;
  if (names.size() <= kShown) return Join(names, ", ");
  return Join({names.begin(), names.begin() + kShown}, ", ") + " and " +
         std::to_string(names.size() - kShown) + " more";
}

std::string Printable(std::string_view text, std::string_view kept) {
  std::string shown;
  for (Glyph glyph; !text.empty(); text.remove_prefix(glyph.bytes)) {
    glyph = FirstGlyph(text);
    if (glyph.width >= 0 || kept.find(text[0]) != std::string_view::npos) {
      shown += text.substr(0, glyph.bytes);
      continue;
    }
    for (const unsigned char byte : text.substr(0, glyph.bytes)) {
      char escape[8];
      shown.append(escape,
                   std::snprintf(escape, sizeof(escape), "\\x%02x", byte));
    }
  }
  return shown;
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  for (Glyph glyph; !text.empty(); text.remove_prefix(glyph.bytes)) {
    glyph = FirstGlyph(text);
    width += std::max(glyph.width, 0);
  }
  return width;
}

std::string Abridged(std::string_view text, int width) {
  const int excess = DisplayWidth(text) - width;
  if (excess <= 0) return std::string(text);
  constexpr int kDots = 3;
  const std::string_view head =
      text.substr(0, BytesWithin(text, (width - kDots) * 2 / 5));
  std::string_view tail = text.substr(head.size());
  for (int removed = 0; removed < excess + kDots && !tail.empty();) {
    const Glyph glyph = FirstGlyph(tail);
    removed += std::max(glyph.width, 0);
    tail.remove_prefix(glyph.bytes);
  }
  return std::string(head).append(kDots, '.').append(tail);
}

std::string Wrapped(std::string_view text, int width) {
  std::string lines;
  for (std::string indent; !text.empty(); indent = "  ") {
    size_t end = BytesWithin(text, width - indent.size());
    if (end < text.size()) end = std::min(text.rfind(' ', end), end);
    lines.append(indent).append(text.substr(0, end)).append("\n");
    text = Trim(text.substr(end));
  }
  return lines;
}

std::string HtmlText(std::string_view text) {
  std::string html;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      html += c;
    } else {
      html += "&#" + std::to_string(c) + ";";
    }
  }
  return html;
}

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                   nlohmann::json::error_handler_t::replace);
}

std::string CsvField(std::string_view text) {
  std::string field = Printable(text, "\t\n");
  const size_t first = field.find_first_not_of(" \t\n");
  if (first != std::string::npos && field.find_first_of("=+-@") == first) {
    field.insert(0, "'");
  }
  if (field.find_first_of(",;\"\t\n") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string ErrorLine(std::string_view message) {
  return "reduce_tool: " + Printable(message) + "\n";
}

}  // namespace axisfold::tool
