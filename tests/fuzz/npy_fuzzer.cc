#include "axisfold/npy.h"
#include "tests/fuzz/fuzz.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  const StatusOr<NpyLayout> layout = ParseNpyHeader(input, input.size());
  if (!layout.ok()) return;
  const TensorSpec& spec = layout->spec;
  RequireWithin({input.data() + layout->data_offset, spec}, input);

  const StatusOr<std::string> header = FormatNpyHeader(spec.dtype, spec.shape);
  Require(header.ok() != IsWidened(spec.dtype));  // float8 is only read.
  if (!header.ok()) return;
  const StatusOr<NpyLayout> again =
      ParseNpyHeader(*header, header->size() + spec.dense_bytes());
  Require(again.ok() && again->spec == TensorSpec(spec.dtype, spec.shape));
}

}  // namespace axisfold
