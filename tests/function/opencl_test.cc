// The OpenCL back end against the same reference, on whatever device there is.

#include "axisfold/opencl.h"

#include <cmath>
#include <iomanip>
#include <numeric>
#include <regex>

#include "function/opencl/device.h"
#include "function/opencl/source.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/expected.h"
#include "tests/support/random_case.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;
using opencl::Device;
using opencl::Plan;
constexpr DType kF32 = DType::kFloat32;
constexpr DType kTypes[] = {kF32,         DType::kFloat16, DType::kInt32,
                            DType::kInt8, DType::kUInt8,   DType::kBool};

bool MustHave(const OpInfo& op) {
  return op.has(kHasFunctor) || op.has(kTakesQuantized) ||
         Takes(op.op, &ReduceDescriptor::ddof) || op.op == Op::kMinMax;
}

// They live as long as the program, and so do their programs.
const std::vector<Device>& Devices() {
  static const auto* devices = [] {
    const auto open = [](int cap) {
      const StatusOr<Device> device = Device::Default({cap});
      if (!device.ok()) throw std::runtime_error(device.status().message());
      return *device;
    };
    return new std::vector<Device>{open(256), open(64)};
  }();
  return *devices;
}

testing::AssertionResult MatchesOnDevice(const Case& c) {
  const Expected expected = Expect(c);
  for (const Device& device : Devices()) {
    Tensor first;
    Tensor second;
    const Status status =
        opencl::Reduce(device, c.descriptor, c.x, &first,
                       expected.specs.count == 2 ? &second : nullptr, c.mask());
    const std::string fault =
        status.ok() ? Mismatch(expected, first, second) : status.message();
    if (!fault.empty()) {
      return testing::AssertionFailure()
             << "\n"
             << Describe(c) << " in groups of "
             << device.impl().max_work_group_size << "\n"
             << fault << "\n";
    }
  }
  return testing::AssertionSuccess();
}

class OnDevice : public OpTest {};
INSTANTIATE_FOR_OPS(OnDevice, MustHave(op));

TEST_P(OnDevice, RandomCases) {
  for (const DType dtype : kTypes) {
    for (const uint64_t seed : Seeds(IsFloat(dtype) ? 40 : 16)) {
      Case c = RandomCase(GetParam(), dtype, seed);
      // The device refuses float8 results.
      if (auto& out = c.descriptor.out_dtype) out = ComputedAs(*out);
      ASSERT_TRUE(MatchesOnDevice(c));
    }
  }
}

TEST_P(OnDevice, HardRowsAsRowsAndAsColumns) {
  for (const int64_t length : {2, 9, 300, 50'000}) {
    Reals values;
    const std::pair<Real, Real> first_and_rest[] = {
        {0.1, 0.1},     {1, 0x1p-24},   {3e38, 3e38},
        {3e38, -3e38},  {3e-30, 4e-30}, {0, 100'000},
        {-kInf, -kInf}, {1, kNaN},      {1e-21, 1e-21}};
    for (const auto& [first, rest] : first_and_rest) {
      values.push_back(first);
      values.insert(values.end(), length - 1, rest);
    }
    const Dims shape = {std::size(first_and_rest), length};
    for (const Dims& strides : {Dims{4 * length, 4}, Dims{4, 4 * shape[0]}}) {
      const Array x(TensorSpec(kF32, shape, strides));
      Store(values, x);
      ASSERT_TRUE(MatchesOnDevice({{GetParam().op, {1}}, x}));
    }
  }
}

// Of all of x, as float64, in each size of work group.
testing::AssertionResult Gives(Real exact, Real tolerance, Op op,
                               const TensorView& x) {
  ReduceDescriptor descriptor{op};
  descriptor.out_dtype = DType::kFloat64;
  for (const Device& device : Devices()) {
    Tensor out;
    const Status status = opencl::Reduce(device, descriptor, x, &out);
    if (!status.ok()) return IsOk(status);
    const Real got = ValuesOf(out)[0];
    if (!(std::abs(got - exact) <= tolerance * std::abs(exact))) {
      return testing::AssertionFailure()
             << NameOf(op) << " is " << std::setprecision(17) << got << ", not "
             << exact;
    }
  }
  return testing::AssertionSuccess();
}

Reals Repeated(const Reals& values, int times) {
  Reals all;
  while (times-- > 0) all.insert(all.end(), values.begin(), values.end());
  return all;
}

TEST(OpenCl, ProductsLeaveTheRangeAndComeBack) {
  Reals ramp(303);
  std::iota(ramp.rbegin(), ramp.rend(), 0);
  EXPECT_TRUE(Gives(0, 0, Op::kProd, Array(kF32, ramp)));
  EXPECT_TRUE(Gives(1, 0, Op::kProd, Array(kF32, Repeated({2, 0.5}, 4000))));

  // Halfway, the exponent is beyond 2^31. Two axes overlap, to save memory.
  constexpr int64_t kSide = 4200;
  std::vector<float> factors(2 * kSide, 0x1p126F);
  factors.resize(4 * kSide, 0x1p-126F);
  const TensorView long_way(factors.data(),
                            {kF32, {2, kSide, kSide}, {8 * kSide, 4, 4}});
  EXPECT_TRUE(Gives(1, 0, Op::kProd, long_way));
}

TEST(OpenCl, WideResultsNeitherOverflowNorVanish) {
  for (const Real unit : {0x1p125, 0x1p-100, 0x1p-130, 0x1p-149}) {
    const Array x(kF32, Repeated({unit, 7 * unit}, 500));
    EXPECT_TRUE(Gives(4000 * unit, 0x1p-20, Op::kSum, x));
    EXPECT_TRUE(Gives(4 * unit, 0x1p-20, Op::kMean, x));
    EXPECT_TRUE(Gives(25'000 * unit * unit, 0x1p-20, Op::kSumSquare, x));
    EXPECT_TRUE(Gives(9 * unit * unit, 0x1p-19, Op::kVar, x));
    EXPECT_TRUE(Gives(3 * unit, 0x1p-19, Op::kStd, x));
    EXPECT_TRUE(Gives(unit, 0, Op::kMin, x));
    EXPECT_TRUE(Gives(7 * unit * unit, 0, Op::kProd, *x.Sliced(0, {0, 2})));
  }
}

TEST(OpenCl, IntegersKeepTheirLowBitsInMoments) {
  for (const Real offset : {INT32_MIN, 0, INT32_MAX - 1}) {
    for (const int times : {1, 11, 1001}) {
      const Array x(DType::kInt32,
                    Repeated({offset, offset, offset + 1}, times));
      EXPECT_TRUE(Gives(2 / Real{9}, 0x1p-40, Op::kVar, x)) << offset;
    }
  }
}

TEST(OpenCl, RoundsTiesToEven) {
  ReduceDescriptor mean{Op::kMean, {1}};
  mean.quantization = {0.1F, 10};
  mean.out_quantization = {0.1F, 100};
  const Array x(DType::kUInt8, {2, 6},
                {12, 13, 12, 13, 12, 13, 13, 14, 13, 14, 13, 14});
  Tensor out;
  ASSERT_OK(opencl::Reduce(Devices()[0], mean, x, &out));
  EXPECT_EQ(ValuesOf(out), (Reals{102, 104}));
}

TEST(OpenCl, NoKernelUsesFloat64OrAtomics) {
  const std::string source = opencl::kKernelSource;
  EXPECT_EQ(source.find("double"), std::string::npos);
  EXPECT_EQ(source.find("atomic_"), std::string::npos);
  // A literal without a suffix is a double, where the device has them.
  EXPECT_FALSE(
      std::regex_search(source, std::regex(R"((\d\.\d+|\dp-?\d+)\b)")));
}

TEST(OpenCl, NamesWhatItLacks) {
  const auto create = [](Op op, const TensorSpec& x) {
    return Plan::Create(Devices()[0], {op, {0}}, x).status();
  };
  constexpr StatusCode kLacks = StatusCode::kUnsupported;
  for (const OpInfo& op : kOps) {
    if (MustHave(op) || op.form == OpForm::kSelect) continue;
    EXPECT_TRUE(Fails(create(op.op, {kF32, {4}}), kLacks, op.name));
  }
  EXPECT_TRUE(
      Fails(create(Op::kSum, {DType::kFloat64, {4}}), kLacks, "float64"));
  constexpr DType kF8 = DType::kFloat8E5M2;
  EXPECT_TRUE(Fails(create(Op::kSum, {kF8, {4}}), kLacks, "float8_e5m2"));
  EXPECT_TRUE(
      Fails(Plan::Create(Devices()[0], {Op::kSum, {0}, false, kF8}, {kF32, {4}})
                .status(),
            kLacks, "float8_e5m2 results"));
  EXPECT_TRUE(
      Fails(create(Op::kSum, {kF32, {1LL << 31}}), kLacks, "2147483647"));
  EXPECT_TRUE(Fails(create(Op::kSum, {kF32, {}}), StatusCode::kInvalidAxis));
  EXPECT_FALSE(Device::Create(nullptr).ok());

  const float element = 0;
  Tensor out;
  EXPECT_TRUE(Fails(opencl::Reduce(Devices()[0], {},
                                   {&element, {kF32, {2}, {1LL << 50}}}, &out),
                    StatusCode::kOutOfMemory, "limit"));
}

// A host with its own context and buffer, in which the results follow the
// input.
class OpenClHost : public testing::Test {
 protected:
  static constexpr int64_t kCount = 1 << 20;
  static constexpr int64_t kBytes = 4 * kCount;

  const cl::Device gpu = Devices()[0].impl().device;
  const cl::Context context{gpu};
  cl::Buffer buffer{context, CL_MEM_READ_WRITE, kBytes + 4096};
};

TEST_F(OpenClHost, RunsInOrderWithTheHostsWork) {
  for (const int wish : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const auto properties = gpu.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & wish;
    const cl::CommandQueue queue(context, gpu, properties);
    const auto device = Device::Create(queue());
    ASSERT_OK(device.status());
    const auto plan = Plan::Create(*device, {Op::kSum}, {kF32, {kCount}});
    ASSERT_OK(plan.status());
    for (int frame = 0; frame < 3; ++frame) {
      queue.enqueueFillBuffer(buffer, frame + 1.0F, 0, kBytes);
      ASSERT_OK(plan->Run({buffer()}, {buffer(), kBytes + 4 * frame}));
    }
    std::vector<float> sums(3);
    queue.enqueueReadBuffer(buffer, CL_TRUE, kBytes, 12, sums.data());
    EXPECT_EQ(sums, (std::vector<float>{kCount, 2 * kCount, 3 * kCount}));

    ASSERT_OK(Plan::Create(*device, {Op::kMean, {0}}, {kF32, {3, 5}}).status());
    EXPECT_EQ(device->programs_built(), 1);
  }
}

TEST_F(OpenClHost, RefusesBuffersThatDoNotFit) {
  const cl::CommandQueue queue(context, gpu);
  const auto plan =
      Plan::Create(*Device::Create(queue()), {Op::kSum}, {kF32, {kCount}});
  ASSERT_OK(plan.status());
  const auto refuses = [&](opencl::Location x, opencl::Location out,
                           const char* cause) {
    return Fails(plan->Run(x, out), StatusCode::kInvalidArgument, cause);
  };
  const cl_buffer_region start = {0, 4096};
  const cl::Buffer part =
      buffer.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &start);
  const cl::Buffer foreign(Devices()[0].impl().context, CL_MEM_READ_WRITE, 4);
  EXPECT_TRUE(refuses({buffer()}, {}, "no buffer"));
  EXPECT_TRUE(refuses({buffer(), 8192}, {buffer()}, "within"));
  EXPECT_TRUE(refuses({buffer(), -4}, {buffer(), kBytes}, "within"));
  EXPECT_TRUE(refuses({buffer()}, {buffer(), kBytes + 1}, "aligned"));
  EXPECT_TRUE(refuses({buffer()}, {part()}, "overlaps"));
  EXPECT_TRUE(refuses({buffer()}, {foreign()}, "context"));
}

}  // namespace
}  // namespace axisfold::test
