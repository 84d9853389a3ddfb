// The library's own .npy calls. tests/tools has files that NumPy wrote.

#include "axisfold/npy.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <locale>
#include <string>
#include <vector>

namespace axisfold {
namespace {

class NpyTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path() const { return folder_ + "/x.npy"; }

  std::vector<int16_t> LoadShorts() const {
    const StatusOr<Tensor> tensor = LoadNpy(path());
    if (!tensor.ok()) return {};
    const auto* data = tensor->data<int16_t>();
    return {data, data + tensor->num_elements()};
  }

 private:
  std::string folder_ = testing::TempDir() + "npy_test-XXXXXX";
};

TEST_F(NpyTest, EveryTypeAndDegenerateShapeComesBack) {
  const std::string bytes(48, '\1');
  for (const DTypeInfo& type : kDTypes) {
    for (const Dims& shape : {Dims{}, Dims{6}, Dims{2, 3}, Dims{2, 0}}) {
      const TensorSpec spec(type.dtype, shape);
      const Status saved = SaveNpy(path(), {bytes.data(), spec});
      if (IsFloat(type.dtype) && type.size == 1) {
        EXPECT_EQ(saved.code(), StatusCode::kInvalidType);
        continue;
      }
      ASSERT_TRUE(saved.ok());
      const StatusOr<Tensor> loaded = LoadNpy(path());
      ASSERT_TRUE(loaded.ok()) << loaded.status().message();
      ASSERT_TRUE(loaded->spec() == spec) << type.name;
      const auto* data = static_cast<const char*>(loaded->data());
      EXPECT_EQ(std::string(data, data + spec.dense_bytes()),
                bytes.substr(0, spec.dense_bytes()));
    }
  }
}

TEST_F(NpyTest, SavesAStridedViewInCOrder) {
  const int16_t values[] = {1, 2, 3, 4, 5, 6};
  const TensorView view(values + 2, {DType::kInt16, {3, 2}, {-2, 6}});
  ASSERT_TRUE(SaveNpy(path(), view).ok());
  EXPECT_EQ(LoadShorts(), (std::vector<int16_t>{3, 6, 2, 5, 1, 4}));
}

TEST_F(NpyTest, LoadsBigEndianFortranOrder) {
  const std::string header =
      "{'shape': (2L, 3L), \"fortran_order\": True, u'descr': '>i2'}";
  std::ofstream(path()) << kNpyMagic << '\1' << '\0'
                        << static_cast<char>(header.size()) << '\0' << header
                        << std::string("\0\1\0\2\0\3\0\4\0\5\1\0", 12);
  EXPECT_EQ(LoadShorts(), (std::vector<int16_t>{1, 3, 5, 2, 4, 256}));
}

TEST_F(NpyTest, RefusesEveryTruncation) {
  const int16_t values[] = {1, 2, 3};
  ASSERT_TRUE(SaveNpy(path(), {values, {3}}).ok());
  for (auto size = std::filesystem::file_size(path()); size-- > 0;) {
    std::filesystem::resize_file(path(), size);
    EXPECT_EQ(LoadNpy(path()).status().code(), StatusCode::kInvalidData);
  }
}

TEST_F(NpyTest, OnlyZerosMayFollowTheData) {
  const int16_t values[] = {7};
  for (const size_t padding : {0, 3, 65'533, 200'000}) {
    for (const auto& [tail, cause] :
         {std::pair(*FormatNpyHeader(DType::kInt8, {0}), "more than one array"),
          {"\1", "left over"}}) {
      ASSERT_TRUE(SaveNpy(path(), {values, {1}}).ok());
      std::ofstream(path(), std::ios::app) << std::string(padding, '\0');
      EXPECT_EQ(LoadShorts(), std::vector<int16_t>{7});
      std::ofstream(path(), std::ios::app) << tail;
      const std::string message = LoadNpy(path()).status().message();
      EXPECT_NE(message.find(cause), std::string::npos) << message;
    }
  }
}

TEST_F(NpyTest, AFailedSaveKeepsTheOldFile) {
  const int16_t values[] = {7};
  ASSERT_TRUE(SaveNpy(path(), {values, {1}}).ok());
  EXPECT_FALSE(SaveNpy(path(), {values, {-1}}).ok());
  EXPECT_FALSE(SaveNpy(path(), {nullptr, {DType::kInt16, {1}}}).ok());
  EXPECT_EQ(SaveNpy(path() + "/y", {values, {1}}).code(), StatusCode::kIoError);
  EXPECT_EQ(LoadShorts(), std::vector<int16_t>{7});
}

TEST_F(NpyTest, NamesAFileThatIsMissing) {
  EXPECT_EQ(LoadNpy(path()).status().message(),
            "cannot open " + path() + ": No such file or directory");
}

TEST(NpyHeaderTest, IgnoresALocaleThatGroupsDigits) {
  struct Grouping : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before =
      std::locale::global({std::locale::classic(), new Grouping});
  const auto header = FormatNpyHeader(DType::kFloat32, {2621, 401});
  std::locale::global(before);
  ASSERT_TRUE(header.ok());
  EXPECT_NE(header->find("'shape': (2621, 401)"), std::string::npos);
  EXPECT_EQ(header->size() % 64, 0U);
}

}  // namespace
}  // namespace axisfold
