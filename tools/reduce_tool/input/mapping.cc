#include "tools/reduce_tool/input/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <list>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

constexpr int64_t kMaxSpoolMemory = 16 << 20;

struct Mapping {
  const char* begin;
  const char* end;
  std::string last_words;  // Made in advance: a signal handler cannot allocate.
};

// This changes only while no thread reads a mapping, so the handler may walk
// it.
std::list<Mapping> mappings;
int exit_code_if_shrunk = EXIT_FAILURE;

void OnBusError(int signal, siginfo_t* info, void* /*context*/) {
  static std::atomic_flag reported = ATOMIC_FLAG_INIT;
  while (reported.test_and_set()) pause();  // Another thread is ending it.
  for (const Mapping& mapping : mappings) {
    if (info->si_addr < mapping.begin || info->si_addr >= mapping.end) continue;
    const std::string& line = mapping.last_words;
    [[maybe_unused]] const auto written =
        write(STDERR_FILENO, line.data(), line.size());
    _exit(exit_code_if_shrunk);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void ExitIfMappedFileShrinks(int exit_code) {
  exit_code_if_shrunk = exit_code;
  struct sigaction action {};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

StatusOr<Bytes> MapFile(std::FILE* file, int64_t size,
                        const std::string& name) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (address == MAP_FAILED) return internal::SystemError("cannot map", name);
  const auto* begin = static_cast<const char*>(address);
  const auto entry = mappings.insert(
      mappings.end(),
      {begin, begin + size,
       ErrorLine(name + ": the file shrank, or its device failed, while it was "
                        "being read")});
  const auto unmap = [entry, size](void* mapped) {
    mappings.erase(entry);
    munmap(mapped, size);
  };
  return Bytes{{begin, static_cast<size_t>(size)},
               std::shared_ptr<void>(address, unmap)};
}

StatusOr<TemporaryFile> TemporaryFile::Create() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen ? chosen : "/tmp";
  TemporaryFile file{{}, "a temporary file in " + folder + " (see TMPDIR)"};
  std::string path = folder + "/reduce_tool-XXXXXX";
  const int fd = mkstemp(path.data());
  if (fd >= 0) {
    unlink(path.c_str());
    file.stream.reset(fdopen(fd, "w+b"));
  }
  if (file.stream != nullptr) return file;
  return internal::SystemError("cannot create", file.description);
}

StatusOr<Bytes> TemporaryFile::Map() const {
  AXISFOLD_RETURN_IF_ERROR(internal::Flush(stream.get(), description));
  const off_t size = lseek(fileno(stream.get()), 0, SEEK_END);
  return MapFile(stream.get(), size, description);
}

Status Spool::Append(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ <= kMaxSpoolMemory) {
    memory_ += bytes;
    return {};
  }
  if (file_.stream == nullptr) {
    AXISFOLD_ASSIGN_OR_RETURN(file_, TemporaryFile::Create());
    internal::Write(file_.stream.get(), std::exchange(memory_, {}));
  }
  internal::Write(file_.stream.get(), bytes);
  return internal::Flush(file_.stream.get(), file_.description);
}

StatusOr<Bytes> Spool::Finish() && {
  if (file_.stream != nullptr) return file_.Map();
  const auto owner = std::make_shared<std::string>(std::move(memory_));
  return Bytes{*owner, owner};
}

}  // namespace axisfold::tool
