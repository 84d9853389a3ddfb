#include "bindings/python/threads.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <new>
#include <thread>

namespace axisfold::python {
namespace {

std::mutex fork_gate;  // Held during a fork, so that no call starts.
std::atomic<int> calls_without_gil{0};

// The calls need no GIL to end, so the forking thread may keep it.
void BeforeFork() {
  fork_gate.lock();
  while (calls_without_gil > 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void AfterFork() { fork_gate.unlock(); }

// Before Python 3.14, a daemon thread that asks for the GIL at shutdown is
// unwound, which aborts the process in C++. This parks it, as 3.14 does.
void TakeBackGil(PyThreadState* state) {
  struct ParkIfUnwound {
    ~ParkIfUnwound() {
      while (unwound) pause();
    }
    bool unwound = true;
  } guard;
  PyEval_RestoreThread(state);
  guard.unwound = false;
}

}  // namespace

// Not os.register_at_fork: after its hooks, other threads may run again.
void MakeForksWaitForCalls() {
  if (pthread_atfork(BeforeFork, AfterFork, AfterFork) != 0) {
    throw std::bad_alloc();
  }
}

ReleasedGil::ReleasedGil() {
  {
    const std::lock_guard<std::mutex> lock(fork_gate);
    ++calls_without_gil;
  }
  state_ = PyEval_SaveThread();
}

ReleasedGil::~ReleasedGil() noexcept(false) {
  --calls_without_gil;
  TakeBackGil(state_);
}

}  // namespace axisfold::python
