#include "tools/reduce_tool/input/member.h"

#include "sdk/byte_order.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {

StatusOr<Array> InHostOrder(const Bytes& data, const TensorSpec& spec,
                            bool byte_swapped) {
  if (!byte_swapped) return Array{{data.view.data(), spec}, data.owner};
  const std::string_view stored = data.view.substr(0, spec.dense_bytes());
  Spool spool;
  std::string chunk;
  while (spool.size() < spec.dense_bytes()) {
    chunk = stored.substr(spool.size(), kChunkBytes);
    internal::SwapBytes(chunk.data(), chunk.size(), SizeOf(spec.dtype));
    AXISFOLD_RETURN_IF_ERROR(spool.Append(chunk));
    ShowProgress("swapping", spool.size(), stored.size());
  }
  AXISFOLD_ASSIGN_OR_RETURN(const Bytes swapped, std::move(spool).Finish());
  return Array{{swapped.view.data(), spec}, swapped.owner};
}

}  // namespace axisfold::tool
