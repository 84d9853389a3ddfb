// NumPy's .npz: a zip archive of .npy files, stored or deflated.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPZ_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPZ_H_

#include <cstdint>
#include <memory>
#include <mutex>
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
    int64_t bytes;
    bool is_named_npy;
  };

  static StatusOr<NpzArchive> Open(const Bytes& file);

  const std::vector<Entry>& entries() const { return entries_; }

  // The member's file, with its checksum verified. One that is stored is not
  // copied. Threads take turns.
  StatusOr<Bytes> Read(uint64_t index, Executor& executor) const;

 private:
  StatusOr<Bytes> Locate(zip_file_t* member, const zip_stat_t& info,
                         Executor& executor) const;

  Bytes file_;
  internal::File stream_;
  std::unique_ptr<ZipStream> zip_;
  std::vector<Entry> entries_;
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPZ_H_
