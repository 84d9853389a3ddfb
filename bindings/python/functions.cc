// The ops as Python functions. They are plain vectorcall functions, with
// nothing between the interpreter and the plan, since most calls are small.

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <utility>

#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "bindings/python/arrays.h"
#include "bindings/python/module.h"
#include "bindings/python/plan_cache.h"
#include "bindings/python/signature.h"
#include "bindings/python/threads.h"

namespace axisfold::python {
namespace {

// Below this, a call ends sooner than another thread could use the GIL.
constexpr int64_t kElementsWorthReleasingGil = 1 << 15;

PlanCache plans;
// Never destroyed: they hold Python objects, and outlive the interpreter.
std::array<const Signature*, kNumOps> signatures;

bool IsSmall(const Input& x) {
  return x.view()->num_elements() < kElementsWorthReleasingGil;
}

// As in NumPy, the types of `out` stand in for those that were not named.
void TakeTypesFrom(const Results& out, const OpInfo& op, Arguments* arguments) {
  ReduceDescriptor& descriptor = arguments->descriptor;
  if (op.results[0].rule != ResultRule::kIndex && !descriptor.out_dtype) {
    descriptor.out_dtype = out.view(0)->dtype();
  }
  if (op.has_index() && !arguments->has_index_dtype) {
    descriptor.index_dtype = out.view(op.num_results() - 1)->dtype();
  }
}

// For a small input, planning and allocating would cost more than the scan. So
// it goes into scratch lists that have room for every element.
nb::object SelectFromFew(const ReducePlan& plan, const Input& x,
                         const Input& where) {
  thread_local Buffer kept_scratch;
  Buffer scratch = std::move(kept_scratch);  // Python code may call us again.
  ResultSpecs specs = plan.results();
  const int64_t list_bytes = specs.shape[0] * sizeof(int64_t);
  Check(scratch.Reserve(2 * list_bytes));
  bindings::InPlaceView lists[2];
  for (int i = 0; i < 2; ++i) {
    lists[i].Reset(scratch.data() + i * list_bytes, specs.dtypes[i]);
    lists[i].AddAxis(specs.shape[0], SizeOf(specs.dtypes[i]));
  }
  int64_t& count = specs.shape[0];
  Check(plan.Run({x.view(), where.view(), &lists[0], &lists[1], &count}));

  Results results;
  results.Allocate(specs);
  for (int i = 0; i < 2; ++i) {
    std::copy_n(static_cast<const char*>(lists[i].data()),
                count * SizeOf(specs.dtypes[i]),
                static_cast<char*>(results.view(i)->data()));
  }
  kept_scratch = std::move(scratch);
  return results.Release();
}

// The lists' length is known only afterwards, so the library allocates them.
nb::object Select(const ReduceDescriptor& descriptor, const Input& x,
                  const Input& where) {
  if (IsSmall(x)) {
    return SelectFromFew(plans.Get(descriptor, *x.spec(), where.spec()), x,
                         where);
  }
  Tensor values;
  Tensor indices;
  Check(WithoutGil([&](Executor* executor) {
    return function::Reduce(descriptor, *x.view(), &values, &indices,
                            where.view(), executor);
  }));
  return nb::make_tuple(ToArray(std::move(values)),
                        ToArray(std::move(indices)));
}

nb::object Reduce(const OpInfo& op, Arguments* arguments) {
  const Input x(arguments->x);
  const Input where(arguments->where);
  if (op.form == OpForm::kSelect) {
    return Select(arguments->descriptor, x, where);
  }
  Results results;
  if (arguments->out) {
    results.Adopt(arguments->out, op.num_results());
    TakeTypesFrom(results, op, arguments);
  }
  const ReducePlan plan =
      plans.Get(arguments->descriptor, *x.spec(), where.spec());
  if (!arguments->out) results.Allocate(plan.results());
  const auto run = [&](Executor* executor) {
    return plan.Run({x.view(), where.view(), results.view(0), results.view(1)},
                    {nullptr, executor});
  };
  Check(IsSmall(x) ? run(Pool().get()) : WithoutGil(run));
  return results.Release();
}

[[gnu::noinline]] PyObject* Call(const Signature& signature,
                                 PyObject* const* args, Py_ssize_t num_args,
                                 PyObject* keywords) {
  try {
    Arguments arguments;
    signature.Parse(args, num_args, keywords, args + num_args, &arguments);
    return Reduce(signature.op(), &arguments).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

// An entry point for each op leaves `self` to the module, so that the functions
// print and pickle as built-in ones do.
template <int kOp>
PyObject* Enter(PyObject* /*module*/, PyObject* const* args,
                Py_ssize_t num_args, PyObject* keywords) {
  return Call(*signatures[kOp], args, num_args, keywords);
}

template <int... kOp>
std::array<PyCFunction, kNumOps> EntryPoints(
    std::integer_sequence<int, kOp...>) {
  return {reinterpret_cast<PyCFunction>(
      reinterpret_cast<void (*)()>(Enter<kOp>))...};
}

// Its first line is in the form that inspect.signature reads.
std::string Docstring(const Signature& signature) {
  const OpInfo& op = signature.op();
  std::string doc = op.name;
  doc += "(" + signature.Text() + ")\n--\n\nReturn " + op.summary;
  if (op.num_results() == 2) {
    doc += std::string(", as (") + op.results[0].name + ", " +
           op.results[1].name + ")";
  }
  doc += ".";
  ForEachParameter([&](const auto& parameter) {
    if (!parameter.ops.has(op.op)) return;
    doc.append("\n\n")
        .append(parameter.name)
        .append(": ")
        .append(parameter.help);
  });
  return doc;
}

// By name, for write_stubs.py to take their types from.
nb::dict ScalarDefaults() {
  nb::dict defaults;
  ForEachParameter([&](const auto& parameter) {
    defaults[parameter.name] = ReduceDescriptor().*parameter.member;
  });
  return defaults;
}

}  // namespace

void DefineFunctions(nb::module_& module) {
  static std::array<std::string, kNumOps> docs;
  static std::array<PyMethodDef, kNumOps + 1> methods;  // Ends in a null one.
  const auto entries = EntryPoints(std::make_integer_sequence<int, kNumOps>());
  nb::dict result_names;
  for (int i = 0; i < kNumOps; ++i) {
    const OpInfo& op = kOps[i];
    signatures[i] = new Signature(op, Signature::Use::kFunction);
    docs[i] = Docstring(*signatures[i]);
    methods[i] = {op.name, entries[i], METH_FASTCALL | METH_KEYWORDS,
                  docs[i].c_str()};
    result_names[op.name] =
        op.num_results() == 1
            ? nb::make_tuple(op.results[0].name)
            : nb::make_tuple(op.results[0].name, op.results[1].name);
  }
  if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) {
    throw nb::python_error();
  }
  module.attr("OPS") = result_names;
  module.attr("_SCALAR_DEFAULTS") = ScalarDefaults();
}

void ForgetPlans() { plans.Clear(); }

}  // namespace axisfold::python
