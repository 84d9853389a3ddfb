#include "tools/reduce_tool/input/npz.h"

#include <zlib.h>

#include <algorithm>

#include "axisfold/npy.h"
#include "sdk/byte_order.h"
#include "sdk/geometry.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

constexpr uint64_t kMaxDeflateRatio = 1032;  // The most that the format allows.

constexpr std::string_view kMemberMagic = "PK\3\4";
constexpr std::string_view kEntryMagic = "PK\1\2";
constexpr std::string_view kEndMagic = "PK\5\6";

std::string_view Skip(std::string_view bytes, uint64_t count) {
  return bytes.substr(std::min<uint64_t>(count, bytes.size()));
}

uint64_t FieldAt(std::string_view record, uint64_t offset, size_t bytes) {
  return internal::ReadLittleEndian(Skip(record, offset).substr(0, bytes));
}

// Whether some member starts the file. An offset of all ones is kept elsewhere.
bool ListsOffsetZero(std::string_view directory) {
  constexpr size_t kEntryBytes = 46;
  while (StartsWith(directory, kEntryMagic)) {
    const uint64_t offset = FieldAt(directory, 42, 4);
    if (offset == 0 || offset == UINT32_MAX) return true;
    // A name, extra fields and a comment follow.
    directory = Skip(directory, kEntryBytes + FieldAt(directory, 28, 2) +
                                    FieldAt(directory, 30, 2) +
                                    FieldAt(directory, 32, 2));
  }
  return false;
}

// libzip takes any archive that it finds within a file, and does not say where.
// So this checks that the last one reaches from the first byte to the padding.
bool IsOneArchive(std::string_view file) {
  constexpr size_t kEndBytes = 22;
  constexpr size_t kZip64LocatorBytes = 20;
  const size_t at = file.rfind(kEndMagic, file.size() - kEndBytes);
  const std::string_view end = Skip(file, at);
  const std::string_view tail = Skip(end, kEndBytes + FieldAt(end, 20, 2));
  if (tail.find_first_not_of('\0') < tail.size()) return false;
  if (at == 0) return true;

  uint64_t directory = FieldAt(end, 16, 4);
  uint64_t size = FieldAt(end, 12, 4);
  uint64_t directory_end = at;
  if (const std::string_view locator = Skip(file, at - kZip64LocatorBytes);
      StartsWith(locator, "PK\6\7")) {
    directory_end = FieldAt(locator, 8, 8);
    const std::string_view end64 = Skip(file, directory_end);
    if (end64.size() != locator.size() + 12 + FieldAt(end64, 4, 8)) {
      return false;
    }
    directory = FieldAt(end64, 48, 8);
    size = FieldAt(end64, 40, 8);
  }
  return directory + size == directory_end &&
         ListsOffsetZero(Skip(file, directory));
}

Status DamagedMember(const char* cause) {
  return InvalidData("damaged archive member: ", cause);
}

uint32_t Checksum(std::string_view bytes, Executor& executor) {
  const auto chunk = [&](int64_t i) {
    return bytes.substr(i * kChunkBytes, kChunkBytes);
  };
  std::vector<uint32_t> sums(internal::CeilDiv(bytes.size(), kChunkBytes));
  const auto sum = [&](int64_t i) {
    const auto* data = reinterpret_cast<const Bytef*>(chunk(i).data());
    sums[i] = crc32(0, data, chunk(i).size());
  };
  executor.ParallelFor(sums.size(), Task::Of(sum));
  uint32_t total = sums[0];
  for (size_t i = 1; i < sums.size(); ++i) {
    total = crc32_combine(total, sums[i], chunk(i).size());
  }
  return total;
}

// Refuses a member whose sizes disagree, before the bulk of it is inflated.
Status CheckDeclaredSize(std::string_view head, int64_t declared) {
  const StatusOr<NpyLayout> parsed = ParseNpyHeader(head, declared);
  if (!StartsWith(head, kNpyMagic) ||
      parsed.status().code() == StatusCode::kInvalidType) {
    return {};  // Not numbers, and so of any size.
  }
  if (!parsed.ok()) return parsed.status();
  const NpyLayout& layout = *parsed;
  const int64_t needed = layout.data_offset + layout.spec.dense_bytes();
  if (needed == declared) return {};
  return InvalidData("damaged archive member: it declares ", declared,
                     " bytes, but its .npy header accounts for ", needed);
}

StatusOr<Bytes> Inflate(zip_file_t* member, const zip_stat_t& info) {
  const auto declared = static_cast<int64_t>(info.size);
  if (declared < 0 || (info.comp_method == ZIP_CM_DEFLATE &&
                       info.size / kMaxDeflateRatio > info.comp_size)) {
    return DamagedMember("it declares a size that its data cannot inflate to");
  }
  Spool spool;
  std::string buffer(std::min(declared, kChunkBytes) + 1, '\0');
  while (true) {
    const int64_t count = zip_fread(member, buffer.data(), buffer.size());
    if (count < 0) return DamagedMember(zip_file_strerror(member));
    if (count == 0) break;
    if (count > declared - spool.size()) {
      return DamagedMember("it inflates past its declared size");
    }
    const std::string_view chunk(buffer.data(), count);
    if (spool.size() == 0) {
      AXISFOLD_RETURN_IF_ERROR(CheckDeclaredSize(chunk, declared));
    }
    AXISFOLD_RETURN_IF_ERROR(spool.Append(chunk));
    ShowProgress("inflating", spool.size(), declared);
  }
  return std::move(spool).Finish();
}

}  // namespace

bool LooksLikeZip(std::string_view head) {
  constexpr uint64_t kLongestName = 4096;
  // A first member, or the end of an archive that has none.
  const bool is_plausible = FieldAt(head, 4, 1) <= 63 &&  // Version 6.3.
                            FieldAt(head, 26, 2) <= kLongestName;
  return (StartsWith(head, kMemberMagic) && is_plausible) ||
         (StartsWith(head, kEndMagic) && FieldAt(head, 4, 8) == 0);
}

StatusOr<NpzArchive> NpzArchive::Open(const Bytes& file) {
  NpzArchive npz;
  npz.file_ = file;
  npz.stream_.reset(
      fmemopen(const_cast<char*>(file.view.data()), file.view.size(), "rb"));
  if (npz.stream_ == nullptr) return OutOfMemory();
  AXISFOLD_ASSIGN_OR_RETURN(
      npz.zip_, ZipStream::Open(npz.stream_.get(), file.view.size()));

  zip_t* archive = npz.zip_->archive();
  uint64_t unclaimed = file.view.size();
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_stat_t info;
    if (zip_stat_index(archive, i, 0, &info) != 0) {
      return DamagedMember(zip_strerror(archive));
    }
    // Shared bytes would let a small file ask for any amount of work.
    if (info.comp_size > unclaimed) {
      return InvalidData(
          "damaged zip archive: its members overlap, or reach "
          "outside the file");
    }
    unclaimed -= info.comp_size;

    std::string_view name = info.name;
    if (EndsWith(name, "/data.pkl")) {
      return InvalidData(
          "a PyTorch checkpoint is a pickle, which is not "
          "supported; save it as safetensors");
    }
    // Folders, and what macOS adds when it makes an archive.
    if (EndsWith(name, "/") || StartsWith(name, "__MACOSX/")) continue;
    const bool is_named_npy = EndsWith(name, ".npy");
    if (is_named_npy) name.remove_suffix(4);
    const auto bytes =
        static_cast<int64_t>(std::min<uint64_t>(info.size, INT64_MAX / 4));
    npz.entries_.push_back(
        {std::string(name), info.index, bytes, is_named_npy});
  }
  if (IsOneArchive(file.view)) return npz;
  return InvalidData(
      "bytes are left over outside the zip archive, as when several "
      "np.savez calls write to one file");
}

StatusOr<Bytes> NpzArchive::Read(uint64_t index, Executor& executor) const {
  const std::lock_guard lock(*mutex_);
  zip_t* archive = zip_->archive();
  zip_stat_t info;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (member == nullptr || zip_stat_index(archive, index, 0, &info) != 0) {
    return InvalidData("cannot read the member: ", zip_strerror(archive));
  }
  return info.comp_method == ZIP_CM_STORE ? Locate(member.get(), info, executor)
                                          : Inflate(member.get(), info);
}

StatusOr<Bytes> NpzArchive::Locate(zip_file_t* member, const zip_stat_t& info,
                                   Executor& executor) const {
  if (info.size == 0) return Bytes{};
  // libzip has no call for where a member's data starts, but reading its first
  // byte leaves our stream just past it.
  char first = 0;
  if (zip_fread(member, &first, 1) != 1) return DamagedMember("it has no data");
  Bytes bytes = file_.From(ftello(stream_.get()) - 1, info.comp_size);
  if (bytes.view.size() != info.size) {
    return DamagedMember("its data is not of the declared size");
  }
  if (Checksum(bytes.view, executor) != info.crc)
    return DamagedMember("CRC error");
  return bytes;
}

}  // namespace axisfold::tool
