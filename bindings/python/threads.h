// The process's one thread pool, and running without the GIL.

#ifndef AXISFOLD_BINDINGS_PYTHON_THREADS_H_
#define AXISFOLD_BINDINGS_PYTHON_THREADS_H_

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

// A forked child has none of the other threads, so whatever they were doing
// would stay half done there, and their locks held. After this, a fork waits
// for the calls that are running without the GIL. Call it once.
void MakeForksWaitForCalls();

// While it lives, other Python threads run, and a fork waits.
class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() noexcept(false);  // At shutdown, Python may unwind the thread.

 private:
  PyThreadState* state_;
};

// Returns body(executor), while other Python threads run.
template <typename Body>
auto WithoutGil(const Body& body) {
  // A copy, because set_num_threads may replace the pool meanwhile.
  const std::shared_ptr<ThreadPool> pool = Pool();
  const ReleasedGil released;
  return body(pool.get());
}

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_THREADS_H_
