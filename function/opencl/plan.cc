// Configures a recipe for one device, checks buffers, and enqueues the kernels.

#include <algorithm>

#include "function/opencl/device.h"
#include "function/opencl/recipe.h"
#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold::opencl {
namespace {

using internal::Footprint;

// In the order of the kernels' parameters.
enum Operand { kFirst, kSecond, kX, kWhere, kNumOperands };
constexpr const char* kOperandNames[] = {"the output", "the second output",
                                         "the input", "the mask"};

// Bytes of a buffer that is not a sub-buffer.
struct Region {
  bool Overlaps(const Region& other) const {
    return root == other.root && begin < other.end && other.begin < end;
  }

  cl_mem root = nullptr;
  int64_t begin = 0;
  int64_t end = 0;
};

// A kernel that strays outside a buffer may hang the device.
Status Locate(const char* name, Location location, Footprint bytes,
              const cl::Context& context, Region* region) {
  if (bytes.end == 0) return {};
  if (location.buffer == nullptr)
    return InvalidArgument(name, " has no buffer");
  const cl::Buffer buffer(location.buffer, /*retainObject=*/true);
  if (buffer.getInfo<CL_MEM_CONTEXT>()() != context()) {
    return InvalidArgument(name, "'s buffer is not of the queue's context");
  }
  const auto size = static_cast<int64_t>(buffer.getInfo<CL_MEM_SIZE>());
  if (location.byte_offset < -bytes.begin ||
      location.byte_offset > size - bytes.end) {
    return InvalidArgument(name, ", at offset ", location.byte_offset,
                           ", does not lie within its buffer of ", size,
                           " bytes");
  }
  cl_mem parent = buffer.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>()();
  const int64_t at = buffer.getInfo<CL_MEM_OFFSET>() + location.byte_offset;
  *region = {parent != nullptr ? parent : location.buffer, at + bytes.begin,
             at + bytes.end};
  return {};
}

template <typename Value>
Status SetArgument(cl::Kernel& kernel, int index, const Value& value) {
  return Check(kernel.setArg(index, value), "clSetKernelArg");
}

}  // namespace

class Plan::Impl {
 public:
  Impl(Device device, Recipe recipe, const TensorSpec& x,
       const TensorSpec* where)
      : device_(std::move(device)),
        recipe_(std::move(recipe)),
        element_size_(SizeOf(x.dtype)) {
    for (int i = 0; i < results().count; ++i)
      bytes_[i].end = results().spec(i).dense_bytes();
    bytes_[kX] = internal::FootprintOf(x);
    if (where != nullptr) bytes_[kWhere] = internal::FootprintOf(*where);
    for (const int64_t stride : x.byte_strides)
      strides_are_aligned_ &= stride % element_size_ == 0;
  }

  const ResultSpecs& results() const { return recipe_.results; }

  Status Configure() {
    AXISFOLD_RETURN_IF_ERROR(CreateKernels());
    Config& config = recipe_.config;
    const Device::Impl& device = device_.impl();
    DivideWork(group_size_, device.compute_units, &config);
    const auto settings = device.Allocate(sizeof(config), &config);
    AXISFOLD_RETURN_IF_ERROR(settings.status());
    const auto partials =
        device.Allocate(config.splits > 1 ? config.splits * config.kept.size *
                                                recipe_.partial_bytes
                                          : 0);
    AXISFOLD_RETURN_IF_ERROR(partials.status());
    settings_ = *settings;
    partials_ = *partials;
    for (cl::Kernel* kernel : {&reduce_, &merge_}) {
      AXISFOLD_RETURN_IF_ERROR(SetArgument(*kernel, 0, settings_));
      AXISFOLD_RETURN_IF_ERROR(SetArgument(*kernel, 1, partials_));
    }
    return SetArgument(reduce_, kTreeArgument,
                       cl::Local(group_size_ * recipe_.partial_bytes));
  }

  Status Run(const Location (&operands)[kNumOperands]) {
    AXISFOLD_RETURN_IF_ERROR(CheckOperands(operands));
    const Config& config = recipe_.config;
    if (config.kept.size == 0) return {};

    // The arguments and the partial results serve one run at a time.
    const std::lock_guard<std::mutex> lock(mutex_);
    const int64_t origins[kNumOperands] = {0, 0, recipe_.origin[internal::kX],
                                           recipe_.origin[internal::kWhere]};
    for (int i = 0; i < kNumOperands; ++i) {
      const Location at = {operands[i].buffer,
                           operands[i].byte_offset + origins[i]};
      AXISFOLD_RETURN_IF_ERROR(SetOperand(reduce_, i, at));
      if (i < kX) AXISFOLD_RETURN_IF_ERROR(SetOperand(merge_, i, at));
    }
    const cl_int aligned =
        strides_are_aligned_ && operands[kX].byte_offset % element_size_ == 0;
    AXISFOLD_RETURN_IF_ERROR(SetArgument(reduce_, kAlignedArgument, aligned));

    AXISFOLD_RETURN_IF_ERROR(device_.impl().Fence());
    AXISFOLD_RETURN_IF_ERROR(Enqueue(reduce_, config.across, config.splits));
    return config.splits > 1 ? Enqueue(merge_, group_size_, 1) : Status();
  }

 private:
  static constexpr int kAlignedArgument = 2 + 2 * kNumOperands;
  static constexpr int kTreeArgument = kAlignedArgument + 1;

  static Status SetOperand(cl::Kernel& kernel, int operand, Location location) {
    const cl::Buffer buffer(location.buffer, /*retainObject=*/true);
    AXISFOLD_RETURN_IF_ERROR(SetArgument(kernel, 2 + 2 * operand, buffer));
    return SetArgument(kernel, 3 + 2 * operand, cl_long{location.byte_offset});
  }

  // And finds the largest work group that both of them can have.
  Status CreateKernels() {
    Device::Impl& device = device_.impl();
    const StatusOr<cl::Program> program = device.Program(recipe_.defines);
    AXISFOLD_RETURN_IF_ERROR(program.status());
    int64_t limit = device.max_work_group_size;
    for (const auto& [kernel, name] : {std::pair(&reduce_, "ReduceGroups"),
                                       std::pair(&merge_, "MergeSplits")}) {
      cl_int code = CL_SUCCESS;
      *kernel = cl::Kernel(*program, name, &code);
      AXISFOLD_RETURN_IF_ERROR(Check(code, "clCreateKernel"));
      const int64_t items =
          kernel->getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.device);
      const int64_t used =
          kernel->getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device.device);
      limit = std::min(
          {limit, items, (device.local_bytes - used) / recipe_.partial_bytes});
    }
    while (2 * group_size_ <= limit) group_size_ *= 2;
    return {};
  }

  Status CheckOperands(const Location (&operands)[kNumOperands]) const {
    if (results().count == 1 && operands[kSecond].buffer != nullptr) {
      return InvalidArgument("the op has one result, not two");
    }
    if (recipe_.config.mask_size == 0 && operands[kWhere].buffer != nullptr) {
      return InvalidArgument("the plan was made without a mask");
    }
    Region regions[kNumOperands];
    for (int i = 0; i < kNumOperands; ++i) {
      AXISFOLD_RETURN_IF_ERROR(Locate(kOperandNames[i], operands[i], bytes_[i],
                                      device_.impl().context, &regions[i]));
    }
    for (int i = 0; i < results().count; ++i) {
      if (operands[i].byte_offset % SizeOf(results().dtypes[i]) != 0) {
        return InvalidArgument(kOperandNames[i],
                               " is not aligned to its elements");
      }
      for (int j = i + 1; j < kNumOperands; ++j) {
        if (regions[i].Overlaps(regions[j])) {
          return InvalidArgument(kOperandNames[i], " overlaps ",
                                 kOperandNames[j]);
        }
      }
    }
    return {};
  }

  Status Enqueue(const cl::Kernel& kernel, int64_t outputs_per_group,
                 int64_t splits) const {
    const int64_t groups =
        internal::CeilDiv(recipe_.config.kept.size, outputs_per_group);
    const Device::Impl& device = device_.impl();
    AXISFOLD_RETURN_IF_ERROR(Check(
        device.queue.enqueueNDRangeKernel(
            kernel, cl::NullRange, cl::NDRange(groups * group_size_, splits),
            cl::NDRange(group_size_, 1)),
        "clEnqueueNDRangeKernel"));
    return device.Fence();
  }

  const Device device_;
  Recipe recipe_;
  const int element_size_;
  bool strides_are_aligned_ = true;
  Footprint bytes_[kNumOperands];
  int64_t group_size_ = 1;

  std::mutex mutex_;
  cl::Buffer settings_;
  cl::Buffer partials_;
  cl::Kernel reduce_;
  cl::Kernel merge_;
};

StatusOr<Plan> Plan::Create(const Device& device,
                            const ReduceDescriptor& descriptor,
                            const TensorSpec& x, const TensorSpec* where) {
  return CatchOutOfMemory([&]() -> StatusOr<Plan> {
    StatusOr<Recipe> recipe = MakeRecipe(descriptor, x, where);
    if (!recipe.ok()) return recipe.status();
    auto impl = std::make_shared<Impl>(device, *std::move(recipe), x, where);
    AXISFOLD_RETURN_IF_ERROR(impl->Configure());
    return Plan(std::move(impl));
  });
}

const ResultSpecs& Plan::results() const { return impl_->results(); }

Status Plan::Run(Location x, Location first, Location second,
                 Location where) const {
  return impl_->Run({first, second, x, where});
}

}  // namespace axisfold::opencl
