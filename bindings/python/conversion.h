// Keeps the meaning of objects whose memory does not tell all: masked arrays,
// and PyTorch's tensors with a pending negation.

#ifndef AXISFOLD_BINDINGS_PYTHON_CONVERSION_H_
#define AXISFOLD_BINDINGS_PYTHON_CONVERSION_H_

#include "bindings/python/errors.h"

namespace axisfold::python {

// Raises if a NumPy array carries a mask, which its memory knows nothing of.
void RefuseMaskedArray(nb::handle array);

// PyTorch negates some views by setting a flag, which DLPack drops. Returns a
// copy of such a tensor with the negation done, and anything else as it is.
nb::object WithSignResolved(nb::handle tensor);

// As numpy.asarray, but in this machine's byte order, and refusing a masked
// array at any depth.
nb::object ConvertToArray(nb::handle object);

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_CONVERSION_H_
