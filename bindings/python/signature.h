// Which parameters an op takes in Python, worked out from kOps and kParameters,
// and how their arguments become a descriptor. Only types are checked here: the
// library decides which values are valid.

#ifndef AXISFOLD_BINDINGS_PYTHON_SIGNATURE_H_
#define AXISFOLD_BINDINGS_PYTHON_SIGNATURE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "axisfold/reduce_descriptor.h"
#include "bindings/python/errors.h"

namespace axisfold::python {

// The handles are borrowed from the call, and null where none was given.
struct Arguments {
  ReduceDescriptor descriptor;
  bool has_index_dtype = false;
  nb::handle x;
  nb::handle where;
  nb::handle out;
};

struct Parameter;

class Signature {
 public:
  enum class Use {
    kFunction,
    kAccumulator,  // Takes no arrays: those come with each batch.
  };

  Signature(const OpInfo& op, Use use);

  const OpInfo& op() const { return op_; }

  // Such as "x, axis=None, *, keepdims=False".
  std::string Text() const;

  // `keywords` is null, or a tuple that names each of `keyword_values`.
  void Parse(PyObject* const* positional, size_t num_positional,
             PyObject* keywords, PyObject* const* keyword_values,
             Arguments* arguments) const;

 private:
  size_t Find(PyObject* keyword) const;

  const OpInfo& op_;
  const char* callable_;
  // The required ones come first, then the other positional ones.
  std::vector<const Parameter*> parameters_;
  std::vector<nb::object> names_;  // Interned, to be compared by address.
  size_t num_required_ = 0;
  size_t num_positional_ = 0;
};

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_SIGNATURE_H_
