#include "tools/reduce_tool/input/input_file.h"

#include <unistd.h>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

const timespec& ModifiedAt(const struct stat& info) {
#ifdef __APPLE__
  return info.st_mtimespec;
#else
  return info.st_mtim;
#endif
}

}  // namespace

StatusOr<InputFile> InputFile::Open(const std::string& path,
                                    const StreamLimit& limit) {
  InputFile input;
  input.name_ = path == "-" ? "standard input" : path;
  input.file_.reset(path == "-" ? fdopen(dup(STDIN_FILENO), "rb")
                                : std::fopen(path.c_str(), "rb"));
  const int fd = input.file_ == nullptr ? -1 : fileno(input.file_.get());
  if (fd < 0 || fstat(fd, &input.as_opened_) != 0) {
    return internal::SystemError("cannot open", input.name_);
  }
  if (isatty(fd) != 0) {
    return InvalidArgument(input.name_, " is a terminal, not a file or a pipe");
  }

  const int64_t size = input.as_opened_.st_size;
  input.mapped_ = S_ISREG(input.as_opened_.st_mode) && size > 0 &&
                  lseek(fd, 0, SEEK_CUR) == 0;
  if (input.mapped_) {
    AXISFOLD_ASSIGN_OR_RETURN(input.bytes_,
                              MapFile(input.file_.get(), size, input.name_));
  } else {
    AXISFOLD_RETURN_IF_ERROR(input.ReadStream(limit));
  }
  return input;
}

Status InputFile::ReadStream(const StreamLimit& limit) {
  Spool spool;
  std::string chunk(kChunkBytes, '\0');
  int64_t wanted = 0;
  do {
    chunk.resize(std::fread(chunk.data(), 1, chunk.size(), file_.get()));
    if (std::ferror(file_.get()) != 0) {
      return internal::SystemError("cannot read", name_);
    }
    if (spool.size() == 0) {
      AXISFOLD_ASSIGN_OR_RETURN(wanted, About(name_, limit(chunk)));
    }
    AXISFOLD_RETURN_IF_ERROR(spool.Append(chunk));
    ShowProgress("reading", spool.size(), 0);
  } while (std::feof(file_.get()) == 0 && spool.size() <= wanted);
  AXISFOLD_ASSIGN_OR_RETURN(bytes_, std::move(spool).Finish());
  return {};
}

Status InputFile::CheckUnchanged() const {
  if (!mapped_) return {};
  struct stat now {};
  if (fstat(fileno(file_.get()), &now) != 0) {
    return internal::SystemError("cannot read", name_);
  }
  if (now.st_size == as_opened_.st_size &&
      ModifiedAt(now).tv_sec == ModifiedAt(as_opened_).tv_sec &&
      ModifiedAt(now).tv_nsec == ModifiedAt(as_opened_).tv_nsec) {
    return {};
  }
  return Error(StatusCode::kIoError, name_, ": the file ",
               now.st_size < as_opened_.st_size ? "shrank" : "changed",
               " while it was being read");
}

bool IsSameFile(const std::string& input, const std::string& output) {
  struct stat in {};
  struct stat out {};
  const int found =
      input == "-" ? fstat(STDIN_FILENO, &in) : stat(input.c_str(), &in);
  return found == 0 && stat(output.c_str(), &out) == 0 && S_ISREG(in.st_mode) &&
         in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

}  // namespace axisfold::tool
