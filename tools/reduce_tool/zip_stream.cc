#include "tools/reduce_tool/zip_stream.h"

#include <cerrno>

#include "tools/reduce_tool/errors.h"

namespace axisfold::tool {

ZipStream::ZipStream(std::FILE* file, int64_t size) : file_(file), size_(size) {
  zip_error_init(&error_);
}

ZipStream::~ZipStream() {
  if (archive_ != nullptr) zip_discard(archive_);
  zip_error_fini(&error_);
}

StatusOr<std::unique_ptr<ZipStream>> ZipStream::Open(std::FILE* file,
                                                     int64_t size) {
  std::unique_ptr<ZipStream> stream(new ZipStream(file, size));
  const auto serve = [](void* self, void* data, zip_uint64_t length,
                        zip_source_cmd_t command) {
    return static_cast<ZipStream*>(self)->Serve(command, data, length);
  };
  zip_error_t* error = &stream->error_;
  zip_source_t* source = zip_source_function_create(serve, stream.get(), error);
  if (source == nullptr) return OutOfMemory();
  const int flags = size == 0 ? ZIP_CREATE | ZIP_TRUNCATE : ZIP_RDONLY;
  stream->archive_ = zip_open_from_source(source, flags, error);
  if (stream->archive_ != nullptr) return stream;
  zip_source_free(source);
  return InvalidData("truncated or damaged zip archive: ",
                     zip_error_strerror(error));
}

Status ZipStream::Commit() {
  if (zip_close(archive_) != 0) {
    return Error(StatusCode::kIoError,
                 "cannot write the archive: ", zip_strerror(archive_));
  }
  archive_ = nullptr;
  return {};
}

zip_int64_t ZipStream::Serve(zip_source_cmd_t command, void* data,
                             zip_uint64_t length) {
  const auto fail = [&](int code) {
    zip_error_set(&error_, code, errno);
    return zip_int64_t{-1};
  };
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: {
      auto* info = static_cast<zip_stat_t*>(data);
      info->size = size_;
      info->valid |= ZIP_STAT_SIZE;
      return sizeof(*info);
    }
    case ZIP_SOURCE_READ:
      return std::fread(data, 1, length, file_);
    case ZIP_SOURCE_WRITE:
      if (std::fwrite(data, 1, length, file_) == length) return length;
      return fail(ZIP_ER_WRITE);
    case ZIP_SOURCE_SEEK:
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto* to = static_cast<zip_source_args_seek_t*>(data);
      return fseeko(file_, to->offset, to->whence) == 0 ? 0 : fail(ZIP_ER_SEEK);
    }
    case ZIP_SOURCE_TELL:
    case ZIP_SOURCE_TELL_WRITE: {
      const off_t position = ftello(file_);
      return position >= 0 ? position : fail(ZIP_ER_TELL);
    }
    case ZIP_SOURCE_ERROR:
      return zip_error_to_data(&error_, data, length);
    default:  // Opening, closing and committing are up to the stream's owner.
      return 0;
  }
}

}  // namespace axisfold::tool
