// The .npy header, which is a Python literal:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
//
// Parsing takes one pass, and allocates nothing that the header could size.

#include "sdk/npy_header.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <optional>

#include "axisfold/npy.h"
#include "sdk/byte_order.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

Status Damaged(const char* cause) {
  return Error(StatusCode::kInvalidData, "damaged .npy header: ", cause);
}

Status Truncated(const char* part, int64_t needed, int64_t present) {
  return Error(StatusCode::kInvalidData, "truncated .npy file: the ", part,
               " needs ", needed, " bytes, but there are ", present);
}

// The tokens of a Python literal. Each call skips white space first.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool AtEnd() {
    using std::string_view_literals::operator""sv;
    const size_t blank = rest_.find_first_not_of(" \t\r\n\0"sv);
    rest_.remove_prefix(std::min(blank, rest_.size()));
    return rest_.empty();
  }

  bool Take(std::string_view token) {
    if (AtEnd() || rest_.substr(0, token.size()) != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string_view> TakeString() {
    Take("u");  // Python 2.
    const char quote = Take("'") ? '\'' : Take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) return std::nullopt;
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::optional<int64_t> TakeInteger() {
    if (AtEnd()) return std::nullopt;
    int64_t value = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    Take("L");  // Python 2.
    return value;
  }

  std::optional<Dims> TakeTuple() {
    if (!Take("(")) return std::nullopt;
    Dims values;
    for (bool separated = true; !Take(")"); separated = Take(",")) {
      const std::optional<int64_t> value = TakeInteger();
      if (!separated || !value) return std::nullopt;
      values.push_back(*value);
    }
    return values;
  }

 private:
  std::string_view rest_;
};

struct Dictionary {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
};

Status ParseValue(std::string_view key, Scanner& scanner, Dictionary& fields) {
  if (key == "descr") {
    if (scanner.Take("[") || scanner.Take("(")) {
      return {StatusCode::kInvalidType, "structured arrays are not supported"};
    }
    fields.descr = scanner.TakeString();
    if (!fields.descr) return Damaged("'descr' is not a string");
  } else if (key == "fortran_order") {
    fields.fortran_order = scanner.Take("True");
    if (!*fields.fortran_order && !scanner.Take("False")) {
      return Damaged("'fortran_order' is neither True nor False");
    }
  } else if (key == "shape") {
    fields.shape = scanner.TakeTuple();
    if (!fields.shape) {
      return Damaged("'shape' is not a tuple of 64-bit integers");
    }
  } else {
    return Damaged("a key is not 'descr', 'fortran_order' or 'shape'");
  }
  return {};
}

StatusOr<Dictionary> ParseDictionary(std::string_view text) {
  Scanner scanner(text);
  Dictionary fields;
  if (!scanner.Take("{")) return Damaged("it is not a dictionary");
  for (bool separated = true; !scanner.Take("}");
       separated = scanner.Take(",")) {
    const std::optional<std::string_view> key = scanner.TakeString();
    if (!separated || !key || !scanner.Take(":")) {
      return Damaged("the dictionary is malformed");
    }
    AXISFOLD_RETURN_IF_ERROR(ParseValue(*key, scanner, fields));
  }
  if (!scanner.AtEnd()) return Damaged("text follows the dictionary");
  if (!fields.descr) return Damaged("'descr' is missing");
  if (!fields.fortran_order) return Damaged("'fortran_order' is missing");
  if (!fields.shape) return Damaged("'shape' is missing");
  return fields;
}

const char* UnsupportedKind(std::string_view code) {
  // clang-format off
  switch (code.empty() ? '\0' : code[0]) {
    case 'O': return "object arrays";
    case 'c': return "complex arrays";
    case 'S': case 'U': case 'a': return "string arrays";
    case 'M': case 'm': return "datetime arrays";
    case 'V': return "void arrays other than bfloat16";
    case 'f': return "floats of more than 64 bits";
    default: return "arrays of an unknown type";
  }
  // clang-format on
}

StatusOr<DType> ParseTypeCode(std::string_view code) {
  for (const DTypeInfo& info : kDTypes) {
    if (!code.empty() && code == info.npy_code) return info.dtype;
  }
  if (code == "V1") {
    return Error(StatusCode::kInvalidType,
                 "a 1-byte void may be any of several float8 types: save it as "
                 "float32, or in a format that names its type");
  }
  return Error(StatusCode::kInvalidType, UnsupportedKind(code),
               " are not supported");
}

Dims Reversed(const Dims& dims) {
  return {std::make_reverse_iterator(dims.end()),
          std::make_reverse_iterator(dims.begin())};
}

}  // namespace

StatusOr<internal::NpyDictionaryRange> internal::FindNpyDictionary(
    std::string_view preamble, int64_t file_size) {
  if (preamble.substr(0, kNpyMagic.size()) != kNpyMagic) {
    return Status(StatusCode::kInvalidData, "not a .npy file");
  }
  if (preamble.size() < kNpyPreambleBytes) {
    return Truncated("header", kNpyPreambleBytes, preamble.size());
  }
  const int major = static_cast<uint8_t>(preamble[6]);
  const int minor = static_cast<uint8_t>(preamble[7]);
  if (major < 1 || major > 3 || minor != 0) {
    return Error(StatusCode::kInvalidData, ".npy version ", major, ".", minor,
                 " is not supported");
  }
  const std::string_view length = preamble.substr(8, major == 1 ? 2 : 4);
  const auto begin = static_cast<int64_t>(8 + length.size());
  const auto end = begin + static_cast<int64_t>(ReadLittleEndian(length));
  if (end > file_size) return Truncated("header", end, file_size);
  return NpyDictionaryRange{begin, end};
}

StatusOr<NpyFields> ParseNpyFields(std::string_view head) {
  const auto range = internal::FindNpyDictionary(head, head.size());
  if (!range.ok()) return range.status();
  const StatusOr<Dictionary> found =
      ParseDictionary(head.substr(range->begin, range->end - range->begin));
  if (!found.ok()) return found.status();
  return NpyFields{*found->descr, *found->fortran_order, *found->shape,
                   range->end};
}

StatusOr<NpyLayout> ParseNpyHeader(std::string_view head, int64_t file_size) {
  const StatusOr<NpyFields> fields =
      ParseNpyFields(head.substr(0, std::max<int64_t>(file_size, 0)));
  if (!fields.ok()) return fields.status();

  std::string_view code = fields->descr;
  const bool swapped = code.find(internal::kBigEndianHost ? '<' : '>') == 0;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const StatusOr<DType> dtype = ParseTypeCode(code);
  if (!dtype.ok()) return dtype.status();

  TensorSpec spec(*dtype, fields->shape);
  if (const Status valid = spec.Validate(); !valid.ok()) {
    return Status(StatusCode::kInvalidData, valid.message());
  }
  if (fields->fortran_order) {
    spec.byte_strides =
        Reversed(TensorSpec(*dtype, Reversed(spec.shape)).byte_strides);
  }
  const int64_t present = file_size - fields->data_offset;
  if (spec.dense_bytes() > present) {
    return Truncated("data", spec.dense_bytes(), present);
  }
  return NpyLayout{spec, swapped && SizeOf(*dtype) > 1, fields->data_offset};
}

StatusOr<std::string> FormatNpyHeader(DType dtype, const Dims& shape) {
  AXISFOLD_RETURN_IF_ERROR(TensorSpec(dtype, shape).Validate());
  if (IsWidened(dtype)) {
    return Error(StatusCode::kInvalidType, "NumPy cannot load ", dtype,
                 " from .npy: save it as ", ComputedAs(dtype));
  }
  return CatchOutOfMemory([&]() -> StatusOr<std::string> {
    std::ostringstream text;
    text.exceptions(std::ios::badbit);
    text.imbue(std::locale::classic());
    const char order = internal::kBigEndianHost ? '>' : '<';
    text << "{'descr': '" << (SizeOf(dtype) == 1 ? '|' : order)
         << InfoOf(dtype).npy_code
         << "', 'fortran_order': False, 'shape': " << shape << ", }";

    // Version 1.0, padded so that the data is 64-byte aligned.
    constexpr int kPreambleBytes = 10;
    std::string dictionary = text.str();
    dictionary.append(63 - (kPreambleBytes + dictionary.size()) % 64, ' ');
    dictionary += '\n';
    const std::string version_and_length = {
        1, 0, static_cast<char>(dictionary.size() & 0xFF),
        static_cast<char>(dictionary.size() >> 8)};
    return std::string(kNpyMagic) + version_and_length + dictionary;
  });
}

}  // namespace axisfold
