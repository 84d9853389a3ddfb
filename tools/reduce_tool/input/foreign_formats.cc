#include "tools/reduce_tool/input/foreign_formats.h"

#include <algorithm>

#include "sdk/byte_order.h"
#include "tools/reduce_tool/input/onnx_tensor.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

using namespace std::
    string_view_literals;  // NOLINT(google-build-using-namespace)

constexpr size_t kNone = std::string_view::npos;

struct Signature {
  std::string_view bytes;
  const char* format;
  size_t offset = 0;
  const char* unpacker = nullptr;
};

constexpr char kPickle[] = "a Python pickle";
constexpr char kGgml[] = "a GGML model";
constexpr char kJpeg[] = "a JPEG image";
constexpr char kNetCdf[] = "a NetCDF file";
constexpr char kTiff[] = "a TIFF image";

// Each has enough bytes that a dump is unlikely to start with it by chance.
constexpr Signature kSignatures[] = {
    {"\x1F\x8B\x08", "gzipped", 0, "zcat"},
    {"1AY&SY", "compressed with bzip2", 4, "bzcat"},
    {"\xFD"
     "7zXZ\0"sv,
     "compressed with xz", 0, "xzcat"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", 0, "zstdcat"},
    {"\x04\x22\x4D\x18", "compressed with LZ4", 0, "lz4cat"},
    {"\x5D\0\0\x80\0\xFF\xFF"sv, "compressed with LZMA", 0, "lzcat"},
    {"7z\xBC\xAF\x27\x1C", "a 7z archive"},
    {"Rar!\x1A\x07", "a RAR archive"},
    {"ustar", "a tar archive", 257},
    {"GGUF", "a GGUF model"},
    {"lmgg", kGgml},
    {"fmgg", kGgml},
    {"tjgg", kGgml},
    {"TFL3", "a TensorFlow Lite model", 4},
    {"ORTM", "an ONNX Runtime model", 4},
    {"ET12", "an ExecuTorch program", 4},
    {"RKNN", "an RKNN model"},
    {"\x80\x02\x8A\x0A\x6C\xFC", "a PyTorch checkpoint, which is a pickle"},
    {"\x80\x04\x95", kPickle},
    {"\x80\x05\x95", kPickle},
    {"MATLAB ", "a MATLAB file"},
    {"\x89HDF\r\n", "an HDF5 file"},
    {"CDF\1", kNetCdf},
    {"CDF\2", kNetCdf},
    {"CDF\5", kNetCdf},
    {"ARROW1", "an Arrow file"},
    {"PAR1", "a Parquet file"},
    {"SQLite format", "an SQLite database"},
    {"SIMPLE  =", "a FITS file"},
    {"NRRD000", "an NRRD file"},
    {"n+1\0"sv, "a NIfTI image", 344},
    {"DICM", "a DICOM image", 128},
    {"\x89PNG", "a PNG image"},
    {"\xFF\xD8\xFF\xDB", kJpeg},
    {"\xFF\xD8\xFF\xE0", kJpeg},
    {"\xFF\xD8\xFF\xE1", kJpeg},
    {"GIF8", "a GIF image"},
    {"II*\0"sv, kTiff},
    {"MM\0*"sv, kTiff},
    {"v/1\1", "an OpenEXR image"},
    {"RIFF", "a RIFF file, such as WAV or WebP"},
    {"fLaC", "FLAC audio"},
    {"OggS", "an Ogg file"},
    {"ftyp", "an MP4 or HEIF file", 4},
    {"%PDF-", "a PDF document"},
    {"\177ELF", "a program"},
};

// For formats that have no signature, only the name tells.
constexpr std::pair<const char*, const char*> kExtensions[] = {
    {".onnx", "an ONNX model"},
    {".pb", "a protobuf message that is no ONNX tensor, or a damaged one"},
    {".caffemodel", "a Caffe model"},
    {".mlmodel", "a Core ML model"},
    {".engine", "a TensorRT engine"},
    {".pdiparams", "a Paddle model"},
    {".tfrecord", "a TFRecord file"},
    {".msgpack", "a MessagePack file"},
    {".joblib", kPickle},
    {".pkl", kPickle},
    {".mat", "a MATLAB file"},
    {"-ubyte", "an IDX file"},
    {".br", "compressed with Brotli"},
    {".zlib", "compressed with zlib"},
};

// Protocols 2 and 3 open with a class or a container, and end with a full stop.
bool IsOldPickle(std::string_view file) {
  return file.size() > 8 &&
         (StartsWith(file, "\x80\x02") || StartsWith(file, "\x80\x03")) &&
         "c}]("sv.find(file[2]) != kNone && file.back() == '.';
}

bool IsBitmap(std::string_view file) {
  return StartsWith(file, "BM") &&
         internal::ReadLittleEndian(file.substr(2, 4)) == file.size();
}

// Such as "P6\n640 480\n255\n".
bool IsNetpbm(std::string_view file) {
  return file.size() > 8 && file[0] == 'P' &&
         "456fF"sv.find(file[1]) != kNone && file[2] == '\n' &&
         (StartsWith(file.substr(3), "# ") ||
          file.find_first_not_of("0123456789 \n", 3) > 6);
}

const char* FormatByContent(std::string_view file) {
  if (IsOldPickle(file)) return kPickle;
  if (IsBitmap(file)) return "a BMP image";
  if (IsNetpbm(file)) return "a Netpbm image";
  if (LooksLikeProtobuf(file)) {
    return "a protobuf message, such as an ONNX model";
  }
  return LooksLikeText(file) ? "text" : nullptr;
}

}  // namespace

// Bytes can be printable by chance, so they must also be arranged as text is.
bool LooksLikeText(std::string_view file) {
  constexpr size_t kExamined = 4096;
  constexpr size_t kLongEnough = 32;
  std::string_view head = file.substr(0, kExamined);
  if (StartsWith(head, "\xEF\xBB\xBF")) head.remove_prefix(3);
  const auto has = [&](const char* any) {
    return head.find_first_of(any) != kNone;
  };
  const auto printable = [](char c) {
    return (c >= ' ' && c <= '~') || c == '\t' || c == '\n' || c == '\r';
  };
  if (head.size() < 4 || !std::all_of(head.begin(), head.end(), printable)) {
    return false;
  }
  const bool numbers =
      head.find_first_not_of("0123456789+-.eE,;[] \t\r\n") == kNone;
  if (numbers) return has("0123456789") && has(", \t\n");
  const bool lines = has("\n") && std::any_of(head.begin(), head.end(),
                                              [](char c) { return c > '@'; });
  return StartsWith(head, "{\"") || (head.size() >= kLongEnough && lines);
}

std::optional<std::string> DescribeForeignFormat(std::string_view file,
                                                 std::string_view path) {
  const auto unread = [](const std::string& format) {
    return format +
           ", which is not read; save the tensors as .npy or .safetensors";
  };
  if (StartsWith(file, "version https://git-lfs")) {
    return "a Git LFS pointer; `git lfs pull` gets the data";
  }
  for (const auto& [bytes, format, offset, unpacker] : kSignatures) {
    if (offset > file.size() || !StartsWith(file.substr(offset), bytes)) {
      continue;
    }
    if (unpacker == nullptr) return unread(format);
    return std::string(format) + "; use `" + unpacker +
           " FILE | reduce_tool OP -`";
  }
  if (const char* format = FormatByContent(file)) return unread(format);
  for (const auto& [extension, format] : kExtensions) {
    if (EndsWith(path, extension)) {
      return unread(std::string("by its name ") + format);
    }
  }
  return std::nullopt;
}

}  // namespace axisfold::tool
