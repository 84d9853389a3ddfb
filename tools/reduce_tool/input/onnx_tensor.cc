#include "tools/reduce_tool/input/onnx_tensor.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <protozero/pbf_reader.hpp>

#include "sdk/byte_order.h"
#include "tools/reduce_tool/errors.h"

namespace axisfold::tool {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// The numbers that onnx.proto gives them.
enum Field : uint32_t {
  kDims = 1,
  kDataType = 2,
  kFloatData = 4,
  kInt32Data = 5,
  kStringData = 6,
  kInt64Data = 7,
  kRawData = 9,
  kDoubleData = 10,
  kUInt64Data = 11,
  kExternalData = 13,
};

struct OnnxType {
  std::optional<DType> dtype() const {
    for (const DTypeInfo& type : kDTypes) {
      if (name == type.onnx_name) return type.dtype;
    }
    return std::nullopt;
  }

  std::string_view name;
  Field field;  // Where the values are, if not in raw_data.
};

// By data_type, from 1.
constexpr OnnxType kTypes[] = {
    {"FLOAT", kFloatData},        {"UINT8", kInt32Data},
    {"INT8", kInt32Data},         {"UINT16", kInt32Data},
    {"INT16", kInt32Data},        {"INT32", kInt32Data},
    {"INT64", kInt64Data},        {"STRING", kStringData},
    {"BOOL", kInt32Data},         {"FLOAT16", kInt32Data},
    {"DOUBLE", kDoubleData},      {"UINT32", kUInt64Data},
    {"UINT64", kUInt64Data},      {"COMPLEX64", kFloatData},
    {"COMPLEX128", kDoubleData},  {"BFLOAT16", kInt32Data},
    {"FLOAT8E4M3FN", kInt32Data}, {"FLOAT8E4M3FNUZ", kInt32Data},
    {"FLOAT8E5M2", kInt32Data},   {"FLOAT8E5M2FNUZ", kInt32Data},
    {"UINT4", kInt32Data},        {"INT4", kInt32Data},
    {"FLOAT4E2M1", kInt32Data},   {"FLOAT8E8M0", kInt32Data},
    {"UINT2", kInt32Data},        {"INT2", kInt32Data},
    {"FLOAT6E2M3", kInt32Data},   {"FLOAT6E3M2", kInt32Data},
};

constexpr int kMaxVarintBytes = 10;
// So that little of a raw dump is scanned.
constexpr int kMaxFieldsBeforeType = 64;

Status Damaged(const char* cause) {
  return InvalidData("damaged ONNX tensor: ", cause);
}

bool HoldsVarints(Field field) {
  return field == kInt32Data || field == kInt64Data || field == kUInt64Data;
}

// Calls `visit` with each value of a repeated integer field, packed or not.
template <typename Visit>
void ForEachVarint(pbf_reader& reader, const Visit& visit) {
  if (reader.has_wire_type(Wire::varint)) return visit(reader.get_uint64());
  if (!reader.has_wire_type(Wire::length_delimited)) {
    throw protozero::unknown_pbf_wire_type_exception();
  }
  for (const uint64_t value : reader.get_packed_uint64()) visit(value);
}

// What one pass over the fields shows, as far as it gets.
struct Outline {
  explicit Outline(std::string_view file) {
    try {
      status = Scan({file.data(), file.size()});
    } catch (const protozero::end_of_buffer_exception&) {
      status = InvalidData("truncated ONNX tensor: a field runs past the end");
    } catch (const protozero::exception&) {
      status = Damaged("it is not a protobuf message to its end");
    }
  }

  Status Scan(pbf_reader reader) {
    for (int seen = 0; reader.next(); ++seen) {
      if (type == nullptr && seen > kMaxFieldsBeforeType) break;
      const bool delimited = reader.has_wire_type(Wire::length_delimited);
      if (reader.tag() == kDims) {
        ForEachVarint(reader,
                      [&](uint64_t extent) { shape.push_back(extent); });
      } else if (reader.tag() == kDataType &&
                 reader.has_wire_type(Wire::varint)) {
        if (type != nullptr) {
          return Damaged("a second tensor follows the first");
        }
        const uint64_t index = reader.get_uint64() - 1;
        if (index >= std::size(kTypes)) return Damaged("its type is unknown");
        type = &kTypes[index];
      } else if (reader.tag() == kRawData && delimited) {
        NoteLength(reader);
        const protozero::data_view bytes = reader.get_view();
        raw = std::string_view(bytes.data(), bytes.size());
      } else {
        if (type != nullptr && reader.tag() == type->field) {
          has_typed_values = true;
          if (delimited) NoteLength(reader);
        }
        is_external |= reader.tag() == kExternalData && delimited;
        reader.skip();
      }
    }
    return type == nullptr ? Damaged("it has no data_type") : Status();
  }

  // `reader` is at a field of values, of which the file may hold only a part.
  void NoteLength(const pbf_reader& reader) {
    if (type == nullptr || !type->dtype()) return;
    const TensorSpec spec(*type->dtype(), shape);
    if (!spec.Validate().ok() || spec.num_elements() == 0) return;
    const char* next = reader.data().data();
    const uint64_t length =
        protozero::decode_varint(&next, next + reader.length());
    const uint64_t count = spec.num_elements();
    length_agrees |= HoldsVarints(static_cast<Field>(reader.tag()))
                         ? length >= count && length / kMaxVarintBytes <= count
                         : length == count * SizeOf(spec.dtype);
  }

  Status status;
  const OnnxType* type = nullptr;
  Dims shape;
  std::optional<std::string_view> raw;
  bool has_typed_values = false;
  bool is_external = false;
  bool length_agrees = false;
};

// Floats of 16 bits and fewer are stored as their bits.
bool Fits(uint64_t value, DType dtype) {
  const int unused_bits = 64 - 8 * SizeOf(dtype);
  const uint64_t top = value << unused_bits;
  return KindOf(dtype) == DTypeKind::kSigned
             ? static_cast<int64_t>(top) >> unused_bits ==
                   static_cast<int64_t>(value)
             : top >> unused_bits == value;
}

// The values of the type's own field, as raw_data would hold them. The file has
// been scanned, but not the insides of its packed fields.
StatusOr<Bytes> GatherValues(std::string_view file, const OnnxType& type,
                             DType dtype) {
  Spool spool;
  std::string chunk;
  Status status;
  const auto add = [&](uint64_t bits) {
    if (!Fits(bits, dtype)) status = Damaged("a value is outside its type");
    for (int i = 0; i < SizeOf(dtype); ++i) {
      chunk += static_cast<char>(bits >> 8 * i);
    }
    if (chunk.size() < kChunkBytes) return;
    if (status.ok()) status = spool.Append(chunk);
    chunk.clear();
  };
  try {
    for (pbf_reader reader(file.data(), file.size());
         status.ok() && reader.next(type.field);) {
      if (HoldsVarints(type.field)) {
        ForEachVarint(reader, add);
      } else if (reader.has_wire_type(Wire::length_delimited)) {
        const protozero::data_view packed = reader.get_view();
        AXISFOLD_RETURN_IF_ERROR(spool.Append(std::exchange(chunk, {})));
        AXISFOLD_RETURN_IF_ERROR(spool.Append({packed.data(), packed.size()}));
      } else if (reader.has_wire_type(Wire::fixed32) && SizeOf(dtype) == 4) {
        add(reader.get_fixed32());
      } else if (reader.has_wire_type(Wire::fixed64) && SizeOf(dtype) == 8) {
        add(reader.get_fixed64());
      } else {
        return Damaged("its values are not of its type");
      }
    }
  } catch (const protozero::exception&) {
    return Damaged("its values are not integers");
  }
  AXISFOLD_RETURN_IF_ERROR(status);
  AXISFOLD_RETURN_IF_ERROR(spool.Append(chunk));
  return std::move(spool).Finish();
}

}  // namespace

bool LooksLikeOnnxTensor(std::string_view head) {
  // Writers start with dims, packed or not, or with a scalar's data_type.
  if (head.substr(0, 1).find_first_of("\x08\x0A\x10") != 0) return false;
  const Outline outline(head);
  if (outline.length_agrees) return true;
  const Dims& shape = outline.shape;
  const bool is_empty = std::count(shape.begin(), shape.end(), 0) > 0;
  return outline.status.ok() && (outline.raw || outline.has_typed_values ||
                                 outline.is_external || is_empty);
}

bool LooksLikeProtobuf(std::string_view file) try {
  constexpr uint32_t kMaxSmall = 32;
  constexpr size_t kMinLongest = 16;
  pbf_reader reader(file.data(), file.size());
  if (!reader.next() || reader.tag() != 1 ||
      !reader.has_wire_type(Wire::varint) || reader.get_uint64() > kMaxSmall) {
    return false;
  }
  size_t longest = 0;
  for (uint32_t last = 1; reader.next();) {
    const bool delimited = reader.has_wire_type(Wire::length_delimited);
    // Only messages and strings repeat.
    if (reader.tag() < last + (delimited ? 0 : 1) || reader.tag() > kMaxSmall) {
      return false;
    }
    last = reader.tag();
    if (delimited) {
      longest = std::max(longest, reader.get_view().size());
    } else {
      reader.skip();
    }
  }
  return longest >= kMinLongest;
} catch (const protozero::exception&) {
  return false;
}

StatusOr<Array> DecodeOnnxTensor(const Bytes& file) {
  const Outline outline(file.view);
  AXISFOLD_RETURN_IF_ERROR(outline.status);
  if (outline.is_external) {
    return InvalidData(
        "this ONNX tensor keeps its data in another file, which "
        "can be read as a raw dump");
  }
  const OnnxType& type = *outline.type;
  if (!type.dtype()) {
    const Status why = Error(StatusCode::kInvalidType, "ONNX type ", type.name,
                             " is not supported");
    return Array{
        {}, file.owner, Opaque{why, type.field == kStringData, "", file.view}};
  }
  const TensorSpec spec(*type.dtype(), outline.shape);
  AXISFOLD_RETURN_IF_ERROR(spec.Validate());
  if (outline.raw && outline.has_typed_values) {
    return Damaged("it has both raw_data and typed values");
  }
  Bytes data{outline.raw.value_or(""), file.owner};
  if (!outline.raw) {
    AXISFOLD_ASSIGN_OR_RETURN(data, GatherValues(file.view, type, spec.dtype));
  }
  if (static_cast<int64_t>(data.view.size()) != spec.dense_bytes()) {
    return InvalidData("damaged ONNX tensor: ", spec.dtype, " of shape ",
                       spec.shape, " needs ", spec.dense_bytes(),
                       " bytes, but its values make ", data.view.size());
  }
  return InHostOrder(data, spec, internal::kBigEndianHost);
}

}  // namespace axisfold::tool
