// Has its own glog, gflags and Eigen, and uses them side by side with Axisfold.

#define EIGEN_USE_THREADS

#include <gflags/gflags.h>
#include <glog/logging.h>

#include <cstdint>

#include <unsupported/Eigen/CXX11/Tensor>

#include "axisfold/reduce.h"
#include "axisfold/thread_pool.h"

// reduce_tool has a flag of this name: a second definition would be fatal.
DEFINE_int32(threads, 1, "The size of each thread pool");

int main(int argc, char** argv) {
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  google::InitGoogleLogging(argv[0]);

  constexpr int64_t kRows = 3000, kColumns = 1000;
  Eigen::Tensor<float, 2, Eigen::RowMajor> x(kRows, kColumns);
  x.setRandom();
  Eigen::ThreadPool eigen_pool(FLAGS_threads);
  Eigen::Tensor<float, 1, Eigen::RowMajor> expected(kColumns);
  expected.device(Eigen::ThreadPoolDevice(&eigen_pool, FLAGS_threads)) =
      x.maximum(Eigen::array<int, 1>{0});

  const axisfold::TensorView view(x.data(), {kRows, kColumns});
  axisfold::ThreadPool pool(FLAGS_threads);
  axisfold::Tensor result;
  for (const auto backend :
       {axisfold::Backend::kEigen, axisfold::Backend::kSimd}) {
    axisfold::ReduceOptions options;
    options.executor = &pool;
    options.backend = backend;
    const axisfold::Status status =
        axisfold::function::Max(view, &result, {0}, false, options);
    CHECK(status.ok()) << status.message();
    for (int64_t i = 0; i < kColumns; ++i) {
      CHECK_EQ(result.data<float>()[i], expected(i));
    }
  }

  // Failures arrive as values, in a host that can catch nothing.
  CHECK(axisfold::function::Sum(view, &result, {2}).code() ==
        axisfold::StatusCode::kInvalidAxis);
  const axisfold::TensorView vast(
      x.data(), {axisfold::DType::kFloat32, {int64_t{1} << 56}, {0}});
  CHECK(axisfold::function::Softmax(vast, &result).code() ==
        axisfold::StatusCode::kOutOfMemory);
  return 0;
}
