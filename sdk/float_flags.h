// The CPU's own record of overflows and underflows.

#ifndef AXISFOLD_SDK_FLOAT_FLAGS_H_
#define AXISFOLD_SDK_FLOAT_FLAGS_H_

namespace axisfold::internal {

// If this is false, nothing that this thread has computed has overflowed or
// vanished, so each zero, infinity and NaN in its results is a true one. The
// record is the host's too, and is never cleared here, so true proves nothing.
bool MayHaveLeftRange();

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_FLOAT_FLAGS_H_
