// An accumulator's saved form. docs/api.md describes it. Its states are the
// kernels' fields, so a change to those needs a new version, and a migration.

#include <cstring>
#include <optional>
#include <type_traits>

#include "axisfold/accumulator.h"
#include "axisfold/cast.h"
#include "function/api/accumulator_migration.h"
#include "function/api/accumulator_state.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

constexpr std::string_view kMagic = "AXFOLDAC";
constexpr uint32_t kVersion = 2;

Status Damaged(const char* cause) {
  return Error(StatusCode::kInvalidData, "not a saved accumulator: ", cause);
}

// Writer and Reader have the same calls, so that Transfer lists the fields
// once.
class Writer {
 public:
  template <typename T>
  void Number(const T& value) {
    Bytes(&value, sizeof(value));
  }
  void Flag(bool value) { Number<uint8_t>(value); }
  void Bytes(const void* data, int64_t size) {
    bytes.append(static_cast<const char*>(data), size);
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  void Number(T& value) {
    Bytes(&value, sizeof(value));
  }
  void Flag(bool& value) {
    uint8_t byte = 0;
    Number(byte);
    value = byte != 0;
  }
  void Bytes(void* data, int64_t size) {
    truncated_ |= size > left();
    if (truncated_) return;
    std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  int64_t left() const { return static_cast<int64_t>(rest_.size()); }
  bool truncated() const { return truncated_; }

 private:
  std::string_view rest_;
  bool truncated_ = false;
};

template <typename Stream>
void Transfer(Stream& stream, Dims& dims) {
  auto size = static_cast<uint8_t>(dims.size());
  stream.Number(size);
  Dims result;
  for (int i = 0; i < size; ++i) {
    int64_t value = i < dims.size() ? dims[i] : 0;
    stream.Number(value);
    result.push_back(value);
  }
  dims = result;
}

template <typename Stream, typename T>
void Transfer(Stream& stream, std::optional<T>& optional) {
  bool present = optional.has_value();
  T value = optional.value_or(T{});
  stream.Flag(present);
  stream.Number(value);
  if (present) optional = value;
}

// ddof, whatever the op is, and then the other parameters that the op takes.
template <typename Stream>
void TransferParameters(Stream& stream, ReduceDescriptor& descriptor) {
  stream.Number(descriptor.ddof);
  if (!IsValid(descriptor.op)) return;
  ForEachParameter([&](const auto& parameter) {
    auto& value = descriptor.*parameter.member;
    if (!parameter.ops.has(descriptor.op) ||
        static_cast<void*>(&value) == &descriptor.ddof) {
      return;
    }
    if constexpr (std::is_same_v<std::decay_t<decltype(value)>, bool>) {
      stream.Flag(value);
    } else {
      stream.Number(value);
    }
  });
}

// Everything before the states.
struct Header {
  template <typename Stream>
  void TransferWith(Stream& stream) {
    bool all_axes = descriptor.axes.is_all();
    Dims axes = descriptor.axes.list();
    stream.Number(descriptor.op);
    stream.Flag(all_axes);
    Transfer(stream, axes);
    descriptor.axes = all_axes ? Axes::All() : Axes::Exactly(axes);
    stream.Flag(descriptor.keep_dims);
    stream.Flag(descriptor.skip_nan);
    Transfer(stream, descriptor.out_dtype);
    Transfer(stream, descriptor.quantization);
    Transfer(stream, descriptor.out_quantization);
    TransferParameters(stream, descriptor);
    stream.Flag(started);
    stream.Flag(saw_elements);
    stream.Number(dtype);
    Transfer(stream, shape);
  }

  ReduceDescriptor descriptor;
  bool started = false;
  bool saw_elements = false;
  DType dtype = DType::kFloat32;
  Dims shape;
};

// The first `fields` fields, and then the counts, without padding.
template <typename Stream>
void TransferStates(Stream& stream, const Accumulator::State& state,
                    int fields) {
  const internal::Kernel& kernel = state.schedule->kernel();
  const int64_t outputs = state.problem->num_results;
  for (int i = 0; i < fields; ++i) {
    stream.Bytes(state.states().field<std::byte>(i),
                 outputs * kernel.field_size);
  }
  stream.Bytes(state.states().field<std::byte>(kernel.fields),
               outputs * sizeof(int64_t));
}

Status ReadStates(uint32_t version, const Header& header, Reader& reader,
                  Accumulator::State* state) {
  const TensorSpec sample(header.dtype, header.shape);
  const StatusOr<ResultSpecs> results = InferResults(header.descriptor, sample);
  if (!results.ok()) return Damaged(results.status().message());
  // Checked before allocating: each result has a count, at the least.
  const int64_t outputs = results->num_elements();
  if (outputs > reader.left() / 8) return Damaged("it is cut short");
  AXISFOLD_RETURN_IF_ERROR(state->Start(sample));
  const int fields = state->schedule->kernel().fields;
  TransferStates(reader, *state,
                 version == 1 ? internal::FieldsInVersion1(*state) : fields);
  if (reader.truncated()) return Damaged("it is cut short");
  if (version == 1) internal::MigrateFromVersion1(*state);
  const auto* counts = state->states().field<int64_t>(fields);
  for (int64_t i = 0; i < outputs; ++i) {
    if (counts[i] < 0) return Damaged("a count is negative");
  }
  state->saw_elements = header.saw_elements;
  return {};
}

}  // namespace

StatusOr<std::string> Accumulator::Serialize() const {
  return CatchOutOfMemory([&]() -> StatusOr<std::string> {
    Writer writer;
    writer.Bytes(kMagic.data(), kMagic.size());
    writer.Number(kVersion);
    Header{state_->descriptor, state_->started(), state_->saw_elements,
           state_->sample.dtype, state_->sample.shape}
        .TransferWith(writer);
    if (state_->started()) {
      TransferStates(writer, *state_, state_->schedule->kernel().fields);
    }
    return std::move(writer.bytes);
  });
}

StatusOr<Accumulator> Accumulator::Deserialize(std::string_view bytes) {
  if (bytes.substr(0, kMagic.size()) != kMagic) {
    return Damaged("it does not start with AXFOLDAC");
  }
  Reader reader(bytes.substr(kMagic.size()));
  uint32_t version = kVersion;
  reader.Number(version);
  if (version < 1 || version > kVersion) {
    return Error(StatusCode::kInvalidData,
                 "the accumulator was saved in format version ", version,
                 "; this library reads versions 1 to ", kVersion);
  }
  Header header;
  header.TransferWith(reader);
  if (reader.truncated()) return Damaged("it is cut short");
  StatusOr<Accumulator> accumulator = Create(header.descriptor);
  if (!accumulator.ok()) {
    if (accumulator.status().code() == StatusCode::kOutOfMemory)
      return accumulator;
    return Damaged(accumulator.status().message());
  }
  if (header.started) {
    AXISFOLD_RETURN_IF_ERROR(
        ReadStates(version, header, reader, accumulator->state_.get()));
  }
  if (reader.left() > 0) return Damaged("bytes follow its end");
  return accumulator;
}

}  // namespace axisfold
