// ONNX's TensorProto, as in the input_0.pb and output_0.pb of a test data set.
// The values are in raw_data, or in a repeated field that depends on their
// type.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_ONNX_TENSOR_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_ONNX_TENSOR_H_

#include <string_view>

#include "tools/reduce_tool/input/member.h"

namespace axisfold::tool {

// The format has no signature, but a type, extents and a length that agree are
// as good as one. `head` may be just the start of the file.
bool LooksLikeOnnxTensor(std::string_view head);

// Whether all of `file` is a message like an ONNX model or a TensorFlow tensor:
// a small number, and then longer fields in rising order.
bool LooksLikeProtobuf(std::string_view file);

// raw_data is not copied.
StatusOr<Array> DecodeOnnxTensor(const Bytes& file);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_ONNX_TENSOR_H_
