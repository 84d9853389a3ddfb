#include "tools/reduce_tool/input/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <list>
#include <mutex>

#include "axisfold/buffer.h"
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

// The handler may take the lock: the thread that faults is reading a mapping,
// and so does not hold it.
std::mutex mappings_mutex;
std::list<Mapping> mappings;
int exit_code_if_shrunk = EXIT_FAILURE;

std::mutex spare_mutex;
std::list<Buffer> spare_buffers;

// A list of one, so that giving it back allocates nothing.
std::shared_ptr<std::list<Buffer>> BorrowBuffer() {
  const auto give_back = [](std::list<Buffer>* loan) {
    const std::lock_guard lock(spare_mutex);
    spare_buffers.splice(spare_buffers.begin(), *loan);
    delete loan;
  };
  std::shared_ptr<std::list<Buffer>> loan(new std::list<Buffer>, give_back);
  const std::lock_guard lock(spare_mutex);
  if (spare_buffers.empty()) spare_buffers.emplace_back();
  loan->splice(loan->begin(), spare_buffers, spare_buffers.begin());
  return loan;
}

void OnBusError(int signal, siginfo_t* info, void* /*context*/) {
  mappings_mutex.lock();  // For good, so that only one thread reports.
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
  Mapping mapping{
      begin, begin + size,
      ErrorLine(
          name +
          ": the file shrank, or its device failed, while it was being read")};
  std::unique_lock lock(mappings_mutex);
  const auto entry = mappings.insert(mappings.end(), std::move(mapping));
  lock.unlock();
  const auto unmap = [entry, size](void* mapped) {
    {
      const std::lock_guard lock(mappings_mutex);
      mappings.erase(entry);
    }
    munmap(mapped, size);
  };
  return Bytes{{begin, static_cast<size_t>(size)},
               std::shared_ptr<void>(address, unmap)};
}

StatusOr<Bytes> CopyFile(std::FILE* file, int64_t size,
                         const std::string& name) {
  const auto loan = BorrowBuffer();
  AXISFOLD_RETURN_IF_ERROR(loan->front().Reserve(size));
  auto* data = reinterpret_cast<char*>(loan->front().data());
  int64_t done = 0;
  while (done < size) {
    const ssize_t count = pread(fileno(file), data + done, size - done, done);
    if (count < 0) return internal::SystemError("cannot read", name);
    if (count == 0) break;
    done += count;
  }
  return Bytes{{data, static_cast<size_t>(done)}, loan};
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
