// NumPy's .npz: a zip archive of .npy files, stored or deflated.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPZ_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPZ_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "axisfold/executor.h"
#include "tools/reduce_tool/input/mapping.h"
#include "tools/reduce_tool/zip_stream.h"

namespace axisfold::tool {

bool LooksLikeZip(std::string_view head);

class NpzArchive {
 public:
  struct Entry {
    std::string name;  // Without ".npy".
    uint64_t index;
  };

  static StatusOr<NpzArchive> Open(const Bytes& file);

  const std::vector<Entry>& entries() const { return entries_; }

  // The member's .npy file, with its checksum verified. One that is stored is
  // not copied.
  StatusOr<Bytes> Read(uint64_t index, Executor& executor) const;

 private:
  StatusOr<Bytes> Locate(zip_file_t* member, const zip_stat_t& info,
                         Executor& executor) const;

  Bytes file_;
  internal::File stream_;
  std::unique_ptr<ZipStream> zip_;
  std::vector<Entry> entries_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPZ_H_
