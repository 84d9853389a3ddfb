// Strings, and how one that came from a file stays text wherever it is written.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_TEXT_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_TEXT_H_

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

std::string Join(const std::vector<std::string>& parts,
                 std::string_view separator);

// Replaces with \xNN whatever a terminal would obey or could not show, except
// for the characters in `kept`.
std::string Printable(std::string_view text, std::string_view kept = "");

// How many columns printable text takes.
int DisplayWidth(std::string_view text);

// With quotes. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

// Quoted if need be, and with a ' before what a spreadsheet would evaluate.
std::string CsvField(std::string_view text);

// The one line in which the tool reports an error.
std::string ErrorLine(std::string_view message);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_TEXT_H_
