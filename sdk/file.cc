#include "sdk/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "sdk/error.h"

namespace axisfold::internal {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;  // Less the umask.
constexpr mode_t kPrivateMode = 0600;

// Whose open files the folder of `path` lists, as /dev/fd and /proc/1/fd do.
enum class Holder { kNobody, kThisProcess, kAnotherProcess };

Holder HolderOf(const fs::path& path) {
  const std::string name = path.filename();
  if (name.empty() || name.find_first_not_of("0123456789") < name.size()) {
    return Holder::kNobody;
  }
  std::error_code error;
  const fs::path folder = fs::canonical(path.parent_path() / ".", error);
  if (folder == "/dev/fd") return Holder::kThisProcess;
  const auto is_under = [&](const std::string& top) {
    return folder.native().rfind(top + "/", 0) == 0;
  };
  if (folder.filename() != "fd" || !is_under("/proc")) return Holder::kNobody;
  return is_under(fs::canonical("/proc/self", error)) ? Holder::kThisProcess
                                                      : Holder::kAnotherProcess;
}

// The file or the descriptor that a chain of symbolic links leads to, whether
// or not it exists.
fs::path FollowLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    if (HolderOf(path) != Holder::kNobody) break;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

// Takes over `fd`, which may be -1 for a failure.
File StreamOf(int fd) {
  File file(fd < 0 ? nullptr : fdopen(fd, "wb"));
  if (fd >= 0 && file == nullptr) close(fd);
  return file;
}

// Opening a descriptor by its path would start again at the top of its file. A
// duplicate shares the position with whoever writes before and after us.
File OpenToWriteThrough(const fs::path& path, Holder holder) {
  if (holder != Holder::kThisProcess) {
    return StreamOf(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  }
  if (access(path.c_str(), F_OK) != 0) return nullptr;
  const int fd = std::atoi(path.filename().c_str());
  if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    errno = EBADF;
    return nullptr;
  }
  return StreamOf(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

// An access list is part of the permissions: without it, the group would get
// the rights of the most trusted user on it.
bool CopyAccessList([[maybe_unused]] const fs::path& from,
                    [[maybe_unused]] int to) {
#ifdef __linux__
  constexpr char kName[] = "system.posix_acl_access";
  std::string list(1 << 16, '\0');  // The most that an attribute holds.
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size >= 0) return fsetxattr(to, kName, list.data(), size, 0) == 0;
  fremovexattr(to, kName);  // One that the folder handed down.
#endif
  return true;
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
      fd = open(Sibling(".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    }
#endif
    const auto create = [&](const char* name) {
      fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
      return fd >= 0;
    };
    if (fd < 0 && !TakeFreeName(create)) return false;
    file_ = StreamOf(fd);
    return file_ != nullptr;
  }

  // Takes the place of the file that `old` describes.
  bool Replace(const struct stat& old) {
    const int fd = fileno(stream());
    struct stat draft {};
    if (fstat(fd, &draft) != 0) return false;
    const bool same_owner =
        (draft.st_uid == old.st_uid && draft.st_gid == old.st_gid) ||
        fchown(fd, old.st_uid, old.st_gid) == 0;
    if (!same_owner || !CopyAccessList(destination_, fd)) {
      return Overwrite(old.st_size, draft.st_size);
    }
    fchmod(fd, old.st_mode & 07777);  // Not every file system has modes.
    // Or a power cut could lose the old contents along with the new.
    return fsync(fd) == 0 && Publish();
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
  // Only root can give a file away, so others keep its owner by copying into
  // it. The part past its end goes first: if the disk is full, that is undone.
  bool Overwrite(off_t old_size, off_t size) const {
    const File target =
        StreamOf(open(destination_.c_str(), O_WRONLY | O_CLOEXEC));
    if (target == nullptr) return false;
    const int fd = fileno(target.get());
    if (!CopyRange(old_size, size, fd)) {
      const int cause = errno;
      if (ftruncate(fd, old_size) == 0) errno = cause;
      return false;
    }
    return CopyRange(0, std::min(old_size, size), fd) &&
           ftruncate(fd, size) == 0 && fsync(fd) == 0;
  }

  bool CopyRange(off_t begin, off_t end, int to) const {
    std::string chunk(1 << 16, '\0');
    while (begin < end) {
      const size_t wanted = std::min<off_t>(chunk.size(), end - begin);
      const ssize_t read = pread(fileno(stream()), chunk.data(), wanted, begin);
      const ssize_t written =
          read > 0 ? pwrite(to, chunk.data(), read, begin) : -1;
      if (written <= 0) return false;
      begin += written;
    }
    return true;
  }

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

  const fs::path target = FollowLinks(path);
  const Holder holder = HolderOf(target);
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return failure();
  if (holder != Holder::kNobody || (exists && !S_ISREG(old.st_mode))) {
    const File stream = OpenToWriteThrough(target, holder);
    return stream == nullptr ? failure() : fill_and_flush(stream.get());
  }
  if (exists && access(path.c_str(), W_OK) != 0) return failure();

  Draft draft(target);
  if (!draft.Open(exists ? kPrivateMode : kNewFileMode)) return failure();
  AXISFOLD_RETURN_IF_ERROR(fill_and_flush(draft.stream()));
  return (exists ? draft.Replace(old) : draft.Publish()) ? Status() : failure();
}

}  // namespace axisfold::internal
