// axisfold.Accumulator. Its methods run without the GIL, behind a lock.

#include "axisfold/accumulator.h"

#include <nanobind/stl/string.h>

#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

#include "bindings/python/arrays.h"
#include "bindings/python/module.h"
#include "bindings/python/signature.h"
#include "bindings/python/threads.h"

namespace axisfold::python {
namespace {

Accumulator Create(const std::string& name, const nb::args& args,
                   const nb::kwargs& kwargs) {
  const std::optional<ReduceOp> op = FindOp(name);
  if (!op) Raise(PyExc_ValueError, "unknown op '%s'", name.c_str());
  Arguments arguments;
  arguments.descriptor.op = *op;
  // An op that cannot accumulate is refused as such, whatever its arguments.
  if (InfoOf(*op).has(kAccumulates)) {
    Signature(InfoOf(*op), Signature::Use::kAccumulator)
        .Parse(PySequence_Fast_ITEMS(args.ptr()), args.size(),
               nb::tuple(kwargs.keys()).ptr(),
               PySequence_Fast_ITEMS(kwargs.values().ptr()), &arguments);
  }
  return ValueOrRaise(Accumulator::Create(arguments.descriptor));
}

class LockedAccumulator {
 public:
  explicit LockedAccumulator(Accumulator accumulator)
      : accumulator_(std::move(accumulator)) {}

  const char* op() const { return NameOf(accumulator_.descriptor().op); }

  LockedAccumulator& Update(nb::handle batch, nb::handle where) {
    const Input x(batch);
    const Input mask(where.is_none() ? nb::handle() : where);
    Check(Locked([&](Executor* executor) {
      return accumulator_.Update(*x.view(), mask.view(), executor);
    }));
    return *this;
  }

  LockedAccumulator& Merge(LockedAccumulator& other) {
    const auto merge = [&](Executor*) {
      return accumulator_.Merge(other.accumulator_);
    };
    Check(&other == this ? Locked(merge) : Locked(merge, other.mutex_));
    return *this;
  }

  nb::object Finish() {
    Results results;
    results.Allocate(ValueOrRaise(
        Locked([&](Executor*) { return accumulator_.results(); })));
    const MutableTensorView* second = results.view(1);
    Check(Locked([&](Executor*) {
      return accumulator_.Finish(*results.view(0),
                                 second ? Output(*second) : Output());
    }));
    return results.Release();
  }

  nb::bytes Serialize() {
    const std::string state = ValueOrRaise(
        Locked([&](Executor*) { return accumulator_.Serialize(); }));
    return nb::bytes(state.data(), state.size());
  }

 private:
  // Waiting for the lock while holding the GIL would stall every thread.
  template <typename Body, typename... Others>
  std::invoke_result_t<Body, Executor*> Locked(const Body& body,
                                               Others&... others) {
    return WithoutGil([&](Executor* executor) {
      const std::scoped_lock lock(mutex_, others...);
      return body(executor);
    });
  }

  std::mutex mutex_;
  Accumulator accumulator_;
};

}  // namespace

void DefineAccumulator(nb::module_& module) {
  using namespace nb::literals;  // NOLINT(google-build-using-namespace)
  using Self = LockedAccumulator;
  nb::class_<Self>(module, "Accumulator",
                   "One reduction over a data set that arrives in batches.")
      .def(
          "__init__",
          [](Self* self, const std::string& op, const nb::args& args,
             const nb::kwargs& kwargs) {
            new (self) Self(Create(op, args, kwargs));
          },
          "op"_a, "args"_a, "kwargs"_a,
          "Takes an op's name, then that op's arguments but for the arrays.")
      .def_prop_ro("op", &Self::op, "The op's name.")
      .def("update", &Self::Update, "batch"_a.none(), "where"_a = nb::none(),
           nb::rv_policy::none, "Take in a batch, and return self.")
      .def("merge", &Self::Merge, "other"_a, nb::rv_policy::none,
           "Take in what another accumulator has seen, and return self.")
      .def("finish", &Self::Finish,
           "Return what the op would give for all the batches so far.")
      .def("__getstate__", &Self::Serialize)
      .def("__setstate__", [](Self* self, const nb::bytes& state) {
        new (self) Self(ValueOrRaise(
            Accumulator::Deserialize({state.c_str(), state.size()})));
      });
}

}  // namespace axisfold::python
