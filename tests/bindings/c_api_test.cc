#include "axisfold/c_api.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "axisfold/reduce.h"
#include "bindings/dlpack_view.h"

extern "C" int older_host_normalize(float x[2]);

namespace axisfold {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <typename T>
struct Array {
  DLTensor* tensor() {
    description = {values.data(),
                   {kDLCPU, 0},
                   static_cast<int>(shape.size()),
                   bindings::ToDLPack(kDTypeOf<T>),
                   shape.data(),
                   nullptr,
                   0};
    return &description;
  }

  std::vector<int64_t> shape;
  std::vector<T> values;
  DLTensor description = {};
};

using Plan = std::unique_ptr<axisfold_plan, void (*)(axisfold_plan*)>;

class CApiTest : public ::testing::Test {
 protected:
  static Plan MakePlan(const axisfold_descriptor& descriptor, const DLTensor* x,
                       const DLTensor* where = nullptr) {
    axisfold_plan* plan = nullptr;
    EXPECT_EQ(axisfold_plan_create(&descriptor, x, where, &plan), AXISFOLD_OK)
        << axisfold_last_error();
    return {plan, axisfold_plan_destroy};
  }

  // Runs a fresh plan, and returns its first result's bytes as T.
  template <typename T>
  static std::vector<T> Reduce(const axisfold_descriptor& descriptor,
                               const DLTensor* x,
                               const DLTensor* where = nullptr,
                               const axisfold_executor* executor = nullptr) {
    const Plan plan = MakePlan(descriptor, x, where);
    DLTensor results[2] = {};
    std::vector<T> memory[2];
    const int count = axisfold_plan_num_results(plan.get());
    for (int i = 0; i < count; ++i) {
      int64_t bytes = 0;
      EXPECT_EQ(axisfold_plan_result(plan.get(), i, &results[i], &bytes),
                AXISFOLD_OK);
      memory[i].resize(bytes / sizeof(T));
      results[i].data = memory[i].data();
    }
    int64_t selected = 0;
    const axisfold_operands operands = {
        x, where, &results[0], count == 2 ? &results[1] : nullptr, &selected};
    EXPECT_EQ(axisfold_plan_run(plan.get(), &operands, executor), AXISFOLD_OK)
        << axisfold_last_error();
    return memory[0];
  }

  static void ExpectRefusal(const axisfold_descriptor& descriptor,
                            const DLTensor* x, axisfold_status status,
                            const char* cause) {
    axisfold_plan* plan = nullptr;
    EXPECT_EQ(axisfold_plan_create(&descriptor, x, nullptr, &plan), status);
    EXPECT_EQ(plan, nullptr);
    EXPECT_THAT(axisfold_last_error(), HasSubstr(cause));
  }

  static axisfold_descriptor OnLastAxis(const char* op) {
    static constexpr int64_t kLast = -1;
    axisfold_descriptor descriptor = axisfold_describe(op);
    descriptor.axes = &kLast;
    descriptor.num_axes = 1;
    return descriptor;
  }

  Array<float> x_{{2, 3}, {1, 5, 3, 7, 2, 6}};
};

TEST_F(CApiTest, EveryOpGivesWhatItGivesInCpp) {
  for (const OpInfo& op : kOps) {
    SCOPED_TRACE(op.name);
    EXPECT_STREQ(axisfold_op_name(static_cast<int>(op.op)), op.name);
    const bool whole = op.form == OpForm::kSelect;
    Tensor first, second;
    ASSERT_TRUE(function::Reduce({op.op, whole ? Axes::All() : Axes{-1}},
                                 {x_.values.data(), x_.shape}, &first,
                                 op.num_results() == 2 ? &second : Output())
                    .ok());
    const auto* bytes = static_cast<const uint8_t*>(first.data());
    EXPECT_EQ(Reduce<uint8_t>(
                  whole ? axisfold_describe(op.name) : OnLastAxis(op.name),
                  x_.tensor()),
              std::vector<uint8_t>(bytes, bytes + first.spec().dense_bytes()));
  }
  EXPECT_EQ(axisfold_op_name(kNumOps), nullptr);
  EXPECT_EQ(axisfold_op_name(-1), nullptr);
}

TEST_F(CApiTest, ReadsStridesAndOffset) {
  int64_t strides[] = {3, -1};
  x_.shape = {2, 2};
  DLTensor* view = x_.tensor();
  view->strides = strides;
  view->byte_offset = 2 * sizeof(float);
  EXPECT_THAT(Reduce<int64_t>(OnLastAxis("argmax"), view), ElementsAre(1, 0));
}

TEST_F(CApiTest, KnowsFloat8ByDLPacksCodes) {
  Array<uint8_t> x{{3}, {0x38, 0x40, 0xB0}};
  DLTensor* tensor = x.tensor();
  tensor->dtype.code = 10;  // 1, 2 and -0.5.
  EXPECT_THAT(Reduce<float>(OnLastAxis("sum"), tensor), ElementsAre(2.5));
  tensor->dtype.code = 12;  // 0.5, 2 and -0.125.
  EXPECT_THAT(Reduce<float>(OnLastAxis("sum"), tensor), ElementsAre(2.375));
  EXPECT_THAT(Reduce<uint8_t>(OnLastAxis("min"), tensor), ElementsAre(0xB0));
  tensor->dtype.code = 11;  // float8_e4m3fnuz.
  ExpectRefusal(OnLastAxis("sum"), tensor, AXISFOLD_INVALID_TYPE, "code 11");
}

TEST_F(CApiTest, PassesEachParameter) {
  axisfold_descriptor squares = axisfold_describe("sum_square");
  squares.num_axes = AXISFOLD_NO_AXES;
  squares.out_dtype = {kDLUInt, 8, 1};
  EXPECT_THAT(Reduce<uint8_t>(squares, x_.tensor()),
              ElementsAre(1, 25, 9, 49, 4, 36));

  axisfold_descriptor smallest = OnLastAxis("topk");
  smallest.k = 2;
  smallest.largest = 0;
  EXPECT_THAT(Reduce<float>(smallest, x_.tensor()), ElementsAre(1, 3, 2, 6));

  axisfold_descriptor shares = OnLastAxis("normalize");
  shares.p = 1;
  shares.eps = 8;
  Array<float> small{{2, 2}, {1, 3, 4, 12}};
  EXPECT_THAT(Reduce<float>(shares, small.tensor()),
              ElementsAre(0.125, 0.375, 0.25, 0.75));

  const axisfold_quantization in = {0.5F, 10}, out = {2, 1};
  axisfold_descriptor total = axisfold_describe("sum");
  total.quantization = &in;
  total.out_quantization = &out;
  Array<int8_t> quantized{{2}, {14, 18}};
  EXPECT_THAT(Reduce<int8_t>(total, quantized.tensor()), ElementsAre(4));

  axisfold_descriptor variance = axisfold_describe("var");
  variance.ddof = 1;
  variance.skip_nan = 1;
  x_.values[0] = x_.values[1] = std::numeric_limits<float>::quiet_NaN();
  Array<uint8_t> mask{{3}, {1, 1, 0}};
  mask.tensor()->dtype.code = 6;  // bool.
  EXPECT_THAT(Reduce<float>(variance, x_.tensor(), &mask.description),
              ElementsAre(12.5));
}

TEST_F(CApiTest, SelectsIntoACapacityAndCountsTheRest) {
  axisfold_descriptor descriptor = axisfold_describe("select_above");
  descriptor.threshold = 4;
  descriptor.index_dtype = {kDLInt, 32, 1};
  Array<float> values{{2}, {0, 0}};
  Array<int32_t> indices{{2}, {0, 0}};
  int64_t count = 0;
  const axisfold_operands operands = {x_.tensor(), nullptr, values.tensor(),
                                      indices.tensor(), &count};
  ASSERT_EQ(axisfold_plan_run(MakePlan(descriptor, operands.x).get(), &operands,
                              nullptr),
            AXISFOLD_OK);
  EXPECT_EQ(count, 3);
  EXPECT_THAT(values.values, ElementsAre(5, 7));
  EXPECT_THAT(indices.values, ElementsAre(1, 3));
}

TEST_F(CApiTest, AnyExecutorGivesTheSameBits) {
  Array<float> large{{3 << 20}, std::vector<float>(3 << 20, 0.1F)};
  const axisfold_descriptor sum = axisfold_describe("sum");
  const std::vector<float> alone = Reduce<float>(sum, large.tensor());

  int64_t tasks = 0;
  const axisfold_executor backwards = {
      [](void* host, int64_t count, axisfold_task task, const void* state) {
        *static_cast<int64_t*>(host) += count;
        while (count > 0) task(state, --count);
      },
      &tasks};
  EXPECT_EQ(Reduce<float>(sum, large.tensor(), nullptr, &backwards), alone);
  EXPECT_GT(tasks, 1);

  axisfold_executor* pool = axisfold_thread_pool_create(3);
  EXPECT_EQ(Reduce<float>(sum, large.tensor(), nullptr, pool), alone);
  axisfold_thread_pool_destroy(pool);
  axisfold_thread_pool_destroy(nullptr);
}

TEST_F(CApiTest, RefusesABadDescriptor) {
  ExpectRefusal(axisfold_describe("median"), x_.tensor(),
                AXISFOLD_INVALID_ARGUMENT, "median");
  ExpectRefusal(axisfold_describe(nullptr), x_.tensor(),
                AXISFOLD_INVALID_ARGUMENT, "unknown op");
  axisfold_descriptor sum = axisfold_describe("sum");
  sum.num_axes = 1;
  ExpectRefusal(sum, x_.tensor(), AXISFOLD_INVALID_ARGUMENT, "axes are null");
  const int64_t axis = 5;
  sum.axes = &axis;
  ExpectRefusal(sum, x_.tensor(), AXISFOLD_INVALID_AXIS, "axis 5");
  sum.num_axes = 17;
  ExpectRefusal(sum, x_.tensor(), AXISFOLD_INVALID_AXIS, "17");
}

TEST_F(CApiTest, RefusesABadTensor) {
  const axisfold_descriptor sum = axisfold_describe("sum");
  DLTensor* const x = &x_.description;
  ExpectRefusal(sum, nullptr, AXISFOLD_INVALID_ARGUMENT, "null");
  x_.tensor()->device.device_type = kDLCUDA;
  ExpectRefusal(sum, x, AXISFOLD_INVALID_ARGUMENT, "CPU memory");
  x_.tensor()->dtype.lanes = 4;
  ExpectRefusal(sum, x, AXISFOLD_INVALID_TYPE, "4 lanes");
  x_.tensor()->ndim = 17;
  ExpectRefusal(sum, x, AXISFOLD_INVALID_ARGUMENT, "rank 17");
  x_.tensor()->shape = nullptr;
  ExpectRefusal(sum, x, AXISFOLD_INVALID_ARGUMENT, "no shape");
  int64_t strides[] = {int64_t{1} << 62, 1};
  x_.tensor()->strides = strides;
  ExpectRefusal(sum, x, AXISFOLD_INVALID_ARGUMENT, "too large");
}

TEST_F(CApiTest, AFailedRunWritesNothing) {
  const Plan plan = MakePlan(OnLastAxis("sum"), x_.tensor());
  Array<float> fits{{2}, {9, 9}}, too_long{{3}, {9, 9, 9}};
  DLTensor no_data = *x_.tensor();
  no_data.data = nullptr;
  for (const auto& [x, out] : {std::pair(x_.tensor(), too_long.tensor()),
                               {x_.tensor(), nullptr},
                               {nullptr, fits.tensor()},
                               {&no_data, fits.tensor()}}) {
    const axisfold_operands operands = {x, nullptr, out, nullptr, nullptr};
    EXPECT_EQ(axisfold_plan_run(plan.get(), &operands, nullptr),
              AXISFOLD_INVALID_ARGUMENT);
  }
  EXPECT_THAT(fits.values, ElementsAre(9, 9));
  EXPECT_THAT(too_long.values, ElementsAre(9, 9, 9));
  EXPECT_EQ(axisfold_plan_result(plan.get(), 1, &no_data, nullptr),
            AXISFOLD_INVALID_ARGUMENT);
}

TEST_F(CApiTest, TakesTensorsByRoleInAnyOrder) {
  Array<uint8_t> mask{{3}, {1, 0, 1}};
  Array<float> values{{2}, {0, 0}};
  Array<int64_t> indices{{2}, {0, 0}};
  const axisfold_argument arguments[] = {{AXISFOLD_SECOND, indices.tensor()},
                                         {AXISFOLD_WHERE, mask.tensor()},
                                         {AXISFOLD_X, nullptr},
                                         {AXISFOLD_FIRST, values.tensor()},
                                         {AXISFOLD_X, x_.tensor()}};
  const axisfold_descriptor best = OnLastAxis("max_with_index");
  axisfold_plan* plan = nullptr;
  ASSERT_EQ(axisfold_plan_create_with(&best, arguments, 5, &plan), AXISFOLD_OK);
  const Plan owner(plan, axisfold_plan_destroy);
  ASSERT_EQ(axisfold_plan_run_with(plan, arguments, 5, nullptr, nullptr),
            AXISFOLD_OK);
  EXPECT_THAT(values.values, ElementsAre(3, 7));
  EXPECT_THAT(indices.values, ElementsAre(2, 0));
}

TEST_F(CApiTest, RefusesABadListOfTensors) {
  const axisfold_descriptor sum = axisfold_describe("sum");
  const auto refusal = [&](const axisfold_argument* arguments, int count) {
    axisfold_plan* plan = nullptr;
    EXPECT_NE(axisfold_plan_create_with(&sum, arguments, count, &plan),
              AXISFOLD_OK);
    return axisfold_last_error();
  };
  const DLTensor* x = x_.tensor();
  const axisfold_argument list[] = {
      {AXISFOLD_X, x}, {AXISFOLD_X, x}, {99, x}, {-1, x}};
  EXPECT_THAT(refusal(list, 2), HasSubstr("twice"));
  EXPECT_THAT(refusal(list + 1, 2), HasSubstr("no role 99"));
  EXPECT_THAT(refusal(list + 3, 1), HasSubstr("no role -1"));
  EXPECT_THAT(refusal(list, 0), HasSubstr("input is null"));
  EXPECT_THAT(refusal(list, -1), HasSubstr("-1 tensors"));
  EXPECT_THAT(refusal(nullptr, 1), HasSubstr("arguments are null"));
}

// It has no p and no eps, and the bytes where they would be are not valid ones.
TEST_F(CApiTest, AnOlderHostGetsTheDefaultsOfLaterParameters) {
  float x[] = {3, 4};
  ASSERT_EQ(older_host_normalize(x), AXISFOLD_OK) << axisfold_last_error();
  EXPECT_THAT(x, ElementsAre(0.6F, 0.8F));
}

TEST_F(CApiTest, RefusesADescriptorOfAnUnknownSize) {
  struct {
    axisfold_descriptor known;
    double later_parameter;
  } later;
  axisfold_descriptor_init(&later.known, sizeof(later), "sum");
  ExpectRefusal(later.known, x_.tensor(), AXISFOLD_UNSUPPORTED,
                "later version");
  ExpectRefusal({}, x_.tensor(), AXISFOLD_INVALID_ARGUMENT,
                "axisfold_describe");
}

// Compiled hosts hold these numbers: append, never change.
#if UINTPTR_MAX == UINT64_MAX
#define AT(field, offset) (offsetof(axisfold_descriptor, field) == (offset))
static_assert(AT(size, 0) && AT(op, 8) && AT(axes, 16) && AT(num_axes, 24) &&
              AT(keep_dims, 28) && AT(out_dtype, 32) && AT(index_dtype, 36) &&
              AT(skip_nan, 40) && AT(quantization, 48) &&
              AT(out_quantization, 56) && AT(ddof, 64) && AT(p, 72) &&
              AT(eps, 80) && AT(k, 88) && AT(largest, 96) &&
              AT(threshold, 104));
static_assert(sizeof(axisfold_operands) == 40 &&
              sizeof(axisfold_argument) == 16 &&
              sizeof(axisfold_executor) == 16 &&
              sizeof(axisfold_quantization) == 8);
static_assert(AXISFOLD_X == 0 && AXISFOLD_WHERE == 1 && AXISFOLD_FIRST == 2 &&
              AXISFOLD_SECOND == 3);
#endif

TEST_F(CApiTest, EachThreadHasItsOwnLastError) {
  const axisfold_operands operands = {};
  axisfold_plan_run(nullptr, &operands, nullptr);
  std::thread([] { EXPECT_STREQ(axisfold_last_error(), ""); }).join();
  EXPECT_STREQ(axisfold_last_error(), "the plan is null");
}

}  // namespace
}  // namespace axisfold
