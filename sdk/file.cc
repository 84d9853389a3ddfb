#include "sdk/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "sdk/error.h"

namespace axisfold::internal {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;  // Less the umask.

// The file that a chain of symbolic links leads to, whether or not it exists.
fs::path FollowLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

// A file in the making, beside its destination. Where the system allows, it has
// no name until it is complete, so that even a killed process leaves nothing.
// A call that returns false leaves the cause in errno.
class Draft {
 public:
  explicit Draft(fs::path destination) : destination_(std::move(destination)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  std::FILE* stream() const { return file_.get(); }

  bool Open(mode_t mode) {
    int fd = -1;
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0) {
      fd = open(Sibling(".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    }
#endif
    const auto create = [&](const char* name) {
      fd = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
      return fd >= 0;
    };
    if (fd < 0 && !TakeFreeName(create)) return false;
    file_.reset(fdopen(fd, "wb"));
    if (file_ == nullptr) close(fd);
    return file_ != nullptr;
  }

  bool Publish() {
    const std::string self =
        "/proc/self/fd/" + std::to_string(fileno(stream()));
    const auto link = [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name,
                    AT_SYMLINK_FOLLOW) == 0;
    };
    if (name_.empty() && !TakeFreeName(link)) return false;
    if (std::fclose(file_.release()) != 0) return false;
    if (std::rename(name_.c_str(), destination_.c_str()) != 0) return false;
    name_.clear();
    return true;
  }

 private:
  fs::path Sibling(const std::string& name) const {
    return destination_.parent_path() / name;
  }

  template <typename Claim>
  bool TakeFreeName(const Claim& claim) {
    static std::atomic<unsigned> serial{0};
    do {
      fs::path name = Sibling(".axisfold-" + std::to_string(getpid()) + "-" +
                              std::to_string(serial++));
      if (claim(name.c_str())) name_ = std::move(name);
    } while (name_.empty() && errno == EEXIST);
    return !name_.empty();
  }

  const fs::path destination_;
  fs::path name_;
  File file_;
};

}  // namespace

Status SystemError(const char* action, const std::string& path) {
  const int cause = errno;
  return Error(StatusCode::kIoError, action, " ", path, ": ",
               std::generic_category().message(cause));
}

Status Flush(std::FILE* file, const std::string& path) {
  const bool failed = std::fflush(file) != 0 || std::ferror(file) != 0;
  return failed ? SystemError("cannot write", path) : Status();
}

Status ReplaceFile(const std::string& path,
                   const std::function<Status(std::FILE*)>& fill) {
  const auto failure = [&] { return SystemError("cannot write", path); };
  const auto fill_and_flush = [&](std::FILE* file) {
    const Status filled = fill(file);
    // If the system failed, that is why `fill` did.
    AXISFOLD_RETURN_IF_ERROR(Flush(file, path));
    return Status(filled);
  };

  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return failure();
  if (exists && !S_ISREG(old.st_mode)) {
    const File device(std::fopen(path.c_str(), "wbe"));
    return device == nullptr ? failure() : fill_and_flush(device.get());
  }
  if (exists && access(path.c_str(), W_OK) != 0) return failure();

  Draft draft(FollowLinks(path));
  const mode_t mode = exists ? old.st_mode & 0777 : kNewFileMode;
  if (!draft.Open(mode)) return failure();
  AXISFOLD_RETURN_IF_ERROR(fill_and_flush(draft.stream()));
  if (exists) {
    const int fd = fileno(draft.stream());
    fchmod(fd, mode);  // Undoes the umask, on file systems that have modes.
    // Or a power cut could lose the old contents along with the new.
    if (fsync(fd) != 0) return failure();
  }
  return draft.Publish() ? Status() : failure();
}

}  // namespace axisfold::internal
