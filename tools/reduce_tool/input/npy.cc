#include "tools/reduce_tool/input/npy.h"

#include <charconv>
#include <optional>
#include <sstream>

#include "axisfold/npy.h"
#include "sdk/npy_header.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

// Where the first array ends, even if it holds text or complex numbers.
std::optional<size_t> EndOfArray(std::string_view head, size_t size) {
  const StatusOr<NpyFields> fields = ParseNpyFields(head.substr(0, size));
  if (!fields.ok()) return std::nullopt;
  const std::string_view descr = fields->descr;
  const size_t digits = descr.find_first_of("0123456789");
  if (digits == std::string_view::npos) return std::nullopt;  // A pickle.
  size_t bytes = 0;
  std::from_chars(&descr[digits], descr.data() + descr.size(), bytes);
  // A Unicode string's length counts characters of four bytes.
  bool overflow =
      descr.find('U') < digits && __builtin_mul_overflow(bytes, 4, &bytes);
  for (const int64_t extent : fields->shape) {
    overflow |= __builtin_mul_overflow(bytes, extent, &bytes);
  }
  if (overflow || bytes > size - fields->data_offset) return std::nullopt;
  return fields->data_offset + bytes;
}

std::string_view AfterZeros(std::string_view bytes) {
  return bytes.substr(std::min(bytes.find_first_not_of('\0'), bytes.size()));
}

// Writers lay out a header in their own ways, so only its meaning is kept.
Opaque AsOpaque(std::string_view file, const Status& why) {
  const StatusOr<NpyFields> fields = ParseNpyFields(file);
  if (!fields.ok()) return {why, false, "", file};
  std::ostringstream layout;
  layout << fields->descr << ' ' << fields->fortran_order << fields->shape;
  const bool is_text = fields->descr.find_first_of("SU") < 2;
  return {why, is_text, layout.str(), file.substr(fields->data_offset)};
}

}  // namespace

bool IsOneNpyArray(std::string_view head, size_t size) {
  return EndOfArray(head, size) == size;
}

std::vector<std::string_view> SplitNpy(std::string_view file) {
  std::vector<std::string_view> arrays;
  while (const std::optional<size_t> end = EndOfArray(file, file.size())) {
    const std::string_view rest = AfterZeros(file.substr(*end));
    if (!StartsWith(rest, kNpyMagic)) break;
    arrays.push_back(file.substr(0, *end));
    file = rest;
  }
  arrays.push_back(file);
  return arrays;
}

StatusOr<Array> DecodeNpy(const Bytes& file) {
  const StatusOr<NpyLayout> parsed =
      ParseNpyHeader(file.view, file.view.size());
  if (parsed.status().code() == StatusCode::kInvalidType) {
    return Array{{}, file.owner, AsOpaque(file.view, parsed.status())};
  }
  if (!parsed.ok()) return parsed.status();
  const NpyLayout& layout = *parsed;
  const Bytes data = file.From(layout.data_offset);
  const std::string_view tail = data.view.substr(layout.spec.dense_bytes());
  if (const std::string_view next = AfterZeros(tail); !next.empty()) {
    return internal::LeftOverError(next, tail.size());
  }
  return InHostOrder(data, layout.spec, layout.byte_swapped);
}

}  // namespace axisfold::tool
