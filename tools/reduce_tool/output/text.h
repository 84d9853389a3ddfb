// Strings, and how one that came from a file stays text wherever it is written.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_TEXT_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_TEXT_H_

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace axisfold::tool {

inline bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool EndsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() &&
         text.substr(text.size() - suffix.size()) == suffix;
}

inline std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string Join(const std::vector<std::string>& parts,
                 std::string_view separator);

// "a, b, c and 4 more".
std::string FirstFew(const std::vector<std::string>& names);

// Replaces with \xNN whatever a terminal would obey or could not show, except
// for the characters in `kept`.
std::string Printable(std::string_view text, std::string_view kept = "");

// How many columns printable text takes.
int DisplayWidth(std::string_view text);

// Printable text in at most `width` columns, with "..." for its middle.
std::string Abridged(std::string_view text, int width);

// Printable text in lines of at most `width` columns.
std::string Wrapped(std::string_view text, int width);

// Printable text, for an element or a quoted attribute.
std::string HtmlText(std::string_view text);

// With quotes. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

// Quoted if need be, and with a ' before what a spreadsheet would evaluate.
std::string CsvField(std::string_view text);

// The one line in which the tool reports an error.
std::string ErrorLine(std::string_view message);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_TEXT_H_
