// Results as .npy and .npz.

#include <fcntl.h>

#include <list>

#include "axisfold/npy.h"
#include "sdk/file.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/mapping.h"
#include "tools/reduce_tool/output/results.h"
#include "tools/reduce_tool/zip_stream.h"

namespace axisfold::tool {
namespace {

std::string_view DataOf(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()),
          static_cast<size_t>(tensor.spec().dense_bytes())};
}

zip_buffer_fragment_t Fragment(std::string_view bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())),
          bytes.size()};
}

// Stored, as np.savez does. The bytes are not copied, and must stay until the
// archive is committed.
Status AddMember(zip_t* archive, const std::string& name,
                 std::string_view header, std::string_view data) {
  const zip_buffer_fragment_t parts[] = {Fragment(header), Fragment(data)};
  zip_source_t* source =
      zip_source_buffer_fragment(archive, parts, data.empty() ? 1 : 2, 0);
  const int64_t index = zip_file_add(archive, name.c_str(), source, 0);
  if (index < 0) zip_source_free(source);
  if (index < 0 ||
      zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0) {
    return Error(StatusCode::kIoError, "cannot add ", name, ": ",
                 zip_strerror(archive));
  }
  return {};
}

Status WriteArchive(const Results& results, std::FILE* file) {
  std::list<std::string> headers;
  AXISFOLD_ASSIGN_OR_RETURN(const auto zip, ZipStream::Open(file, 0));
  for (const auto& [info, tensor] : results) {
    AXISFOLD_ASSIGN_OR_RETURN(headers.emplace_back(),
                              FormatNpyHeader(tensor.dtype(), tensor.shape()));
    AXISFOLD_RETURN_IF_ERROR(AddMember(zip->archive(),
                                       std::string(info.name) + ".npy",
                                       headers.back(), DataOf(tensor)));
  }
  return zip->Commit();
}

}  // namespace

Status WriteNpy(const Result& result, std::FILE* file) {
  const Tensor& tensor = result.tensor;
  AXISFOLD_ASSIGN_OR_RETURN(const std::string header,
                            FormatNpyHeader(tensor.dtype(), tensor.shape()));
  internal::Write(file, header);
  internal::Write(file, DataOf(tensor));
  return {};
}

Status WriteNpz(const Results& results, std::FILE* file) {
  const bool appends = (fcntl(fileno(file), F_GETFL) & O_APPEND) != 0;
  if (!appends && ftello(file) == 0) return WriteArchive(results, file);
  // libzip goes back to fill in its headers, which a pipe or a log forbids.
  AXISFOLD_ASSIGN_OR_RETURN(const TemporaryFile draft, TemporaryFile::Create());
  AXISFOLD_RETURN_IF_ERROR(WriteArchive(results, draft.stream.get()));
  AXISFOLD_ASSIGN_OR_RETURN(const Bytes archive, draft.Map());
  internal::Write(file, archive.view);
  return {};
}

}  // namespace axisfold::tool
