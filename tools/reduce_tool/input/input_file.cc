#include "tools/reduce_tool/input/input_file.h"

#include <unistd.h>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {

int64_t ModifiedNs(const struct stat& info) {
#ifdef __APPLE__
  const timespec& time = info.st_mtimespec;
#else
  const timespec& time = info.st_mtim;
#endif
  // Unsigned, since a file may claim any date.
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

StatusOr<InputFile> InputFile::Open(const std::string& path,
                                    const StreamLimit& limit,
                                    int64_t copy_limit) {
  InputFile input;
  input.is_stdin_ = path == "-";
  input.name_ = NameOfInput(path);
  const internal::File file(input.is_stdin_ ? fdopen(dup(STDIN_FILENO), "rb")
                                            : std::fopen(path.c_str(), "rb"));
  const int fd = file == nullptr ? -1 : fileno(file.get());
  if (fd < 0 || fstat(fd, &input.as_opened_) != 0) {
    return internal::SystemError("cannot open", input.name_);
  }
  if (isatty(fd) != 0) {
    return InvalidArgument(input.name_, " is a terminal, not a file or a pipe");
  }

  const int64_t size = input.as_opened_.st_size;
  input.is_regular_ = S_ISREG(input.as_opened_.st_mode) && size > 0 &&
                      lseek(fd, 0, SEEK_CUR) == 0;
  if (input.is_regular_) {
    const auto load = size <= copy_limit ? CopyFile : MapFile;
    AXISFOLD_ASSIGN_OR_RETURN(input.bytes_,
                              load(file.get(), size, input.name_));
  } else {
    AXISFOLD_RETURN_IF_ERROR(input.ReadStream(file.get(), limit));
  }
  return input;
}

Status InputFile::ReadStream(std::FILE* stream, const StreamLimit& limit) {
  Spool spool;
  std::string chunk(kChunkBytes, '\0');
  int64_t wanted = 0;
  do {
    chunk.resize(std::fread(chunk.data(), 1, chunk.size(), stream));
    if (std::ferror(stream) != 0) {
      return internal::SystemError("cannot read", name_);
    }
    if (spool.size() == 0) {
      AXISFOLD_ASSIGN_OR_RETURN(wanted, About(name_, limit(chunk)));
    }
    AXISFOLD_RETURN_IF_ERROR(spool.Append(chunk));
    ShowProgress("reading", spool.size(), 0);
  } while (std::feof(stream) == 0 && spool.size() <= wanted);
  AXISFOLD_ASSIGN_OR_RETURN(bytes_, std::move(spool).Finish());
  return {};
}

Status InputFile::CheckUnchanged() const {
  if (!is_regular_) return {};
  struct stat now {};
  const int found =
      is_stdin_ ? fstat(STDIN_FILENO, &now) : stat(name_.c_str(), &now);
  // If the name is gone or is another file's, the mapping is still of the old.
  if (found != 0 || now.st_dev != as_opened_.st_dev ||
      now.st_ino != as_opened_.st_ino ||
      (now.st_size == as_opened_.st_size &&
       ModifiedNs(now) == ModifiedNs(as_opened_))) {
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
