// The process's one thread pool, and running without the GIL.

#ifndef AXISFOLD_BINDINGS_PYTHON_THREADS_H_
#define AXISFOLD_BINDINGS_PYTHON_THREADS_H_

#include <unistd.h>

#include <memory>

#include "axisfold/thread_pool.h"
#include "bindings/python/errors.h"

namespace axisfold::python {

// Guarded by the GIL. Never destroyed, as daemon threads outlive the statics.
inline std::shared_ptr<ThreadPool>& Pool() {
  static auto* const pool =
      new std::shared_ptr<ThreadPool>(std::make_shared<ThreadPool>());
  return *pool;
}

// Before Python 3.14, a daemon thread that asks for the GIL at shutdown is
// unwound, which aborts the process in C++. This parks it, as 3.14 does.
inline void TakeBackGil(PyThreadState* state) {
  struct ParkIfUnwound {
    ~ParkIfUnwound() {
      while (unwound) pause();
    }
    bool unwound = true;
  } guard;
  PyEval_RestoreThread(state);
  guard.unwound = false;
}

// Returns body(executor), which must not throw, while other Python threads run.
template <typename Body>
auto WithoutGil(const Body& body) {
  // A copy, because set_num_threads may replace the pool meanwhile.
  const std::shared_ptr<ThreadPool> pool = Pool();
  PyThreadState* const state = PyEval_SaveThread();
  auto result = body(pool.get());
  TakeBackGil(state);
  return result;
}

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_THREADS_H_
