#ifndef AXISFOLD_FUNCTION_CPU_RUN_WORKSPACE_LOAN_H_
#define AXISFOLD_FUNCTION_CPU_RUN_WORKSPACE_LOAN_H_

#include <cstdint>
#include <utility>

#include "axisfold/reduce_plan.h"

namespace axisfold::internal {

// The caller's workspace or, failing that, the one that the thread keeps. That
// one is taken away meanwhile: an executor that steals work may start another
// reduction on this thread while this one waits.
class WorkspaceLoan {
 public:
  explicit WorkspaceLoan(Workspace* callers) : callers_(callers) {
    if (callers_ == nullptr) std::swap(borrowed_, Kept());
  }
  WorkspaceLoan(const WorkspaceLoan&) = delete;
  WorkspaceLoan& operator=(const WorkspaceLoan&) = delete;
  ~WorkspaceLoan() {
    if (callers_ == nullptr && borrowed_.capacity() <= kMostKept) {
      std::swap(borrowed_, Kept());
    }
  }

  Workspace& get() { return callers_ != nullptr ? *callers_ : borrowed_; }

 private:
  // One huge topk must not cost the thread that memory for good.
  static constexpr int64_t kMostKept = 16 << 20;

  static Workspace& Kept() {
    thread_local Workspace workspace;
    return workspace;
  }

  Workspace* callers_;
  Workspace borrowed_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_WORKSPACE_LOAN_H_
