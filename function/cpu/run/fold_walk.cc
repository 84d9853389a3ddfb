#include "function/cpu/run/fold_walk.h"

#include "function/cpu/run/buffers.h"
#include "function/cpu/run/map_writer.h"
#include "function/cpu/run/narrow_columns.h"
#include "function/cpu/run/tasks.h"
#include "function/cpu/run/tile_reader.h"
#include "function/cpu/run/workspace_loan.h"

namespace axisfold::internal {
namespace {

// One thread's part in a run.
class Worker {
 public:
  Worker(const Job& job, TileScratch* scratch)
      : job_(job),
        schedule_(job.schedule),
        kernel_(job.schedule.kernel()),
        scratch_(scratch) {}

  // Everything for some blocks, one after the other.
  void RunBlocks(const Share& blocks, const States& total,
                 const BlockSink& sink) {
    const Share all_parts(schedule_.parts.num_pieces(), 1, 0);
    for (int64_t i = blocks.begin; i < blocks.end; ++i) {
      const Piece block = schedule_.blocks.piece(i);
      if (!schedule_.tiles_span_extent) ReduceAllSplits(block, total);
      if (job_.problem.is_map()) {
        MapParts(block, all_parts, total);
      } else if (schedule_.tiles_span_extent) {
        ResultWriter(job_).WriteFromTile(block, total, scratch_);
      } else {
        sink.Write(block, total, scratch_);
      }
    }
  }

  void ReduceSplit(const Piece& block, int64_t split, const States& total) {
    const Share parts = PartsOf(split);
    ReducePart(block, parts.begin, total);
    const States next = StatesIn(scratch_->staging);
    for (int64_t i = parts.begin + 1;
         i < parts.end && !kernel_.IsSettled(total, block.size); ++i) {
      ReducePart(block, i, next);
      MergeStates(schedule_, total, next, block.size);
    }
  }

  void MapSplit(const Piece& block, int64_t split, const States& total) {
    MapParts(block, PartsOf(split), total);
  }

 private:
  States StatesIn(std::byte* buffer) const {
    return {buffer, schedule_.states.pitch};
  }

  Share PartsOf(int64_t split) const {
    return {schedule_.parts.num_pieces(), schedule_.sharing.splits, split};
  }

  // The same merges, in the same order, as when threads take the splits.
  void ReduceAllSplits(const Piece& block, const States& total) {
    ReduceSplit(block, 0, total);
    // The planner leaves room beside the total where the tiles need `values`.
    const States next =
        StatesIn(schedule_.is_packed() ? total.data + schedule_.states.bytes
                                       : scratch_->values);
    for (int64_t split = 1; split < schedule_.sharing.splits &&
                            !kernel_.IsSettled(total, block.size);
         ++split) {
      ReduceSplit(block, split, next);
      MergeStates(schedule_, total, next, block.size);
    }
  }

  void MapParts(const Piece& block, const Share& parts, const States& total) {
    for (int64_t i = parts.begin; i < parts.end; ++i) {
      MapTile(job_, {block, schedule_.parts.piece(i)}, total, scratch_);
    }
  }

  __attribute__((noinline)) void ReducePart(const Piece& block, int64_t index,
                                            const States& states) {
    const Piece part = schedule_.parts.piece(index);
    const Tile tile = ReadTile(job_, {block, part}, scratch_);
    CountIncluded(job_, {block, part}, tile, states);
    if (schedule_.joins.lines_per_strip > 1) {
      ReduceInStrips(job_, tile, states, scratch_);
    } else {
      kernel_.Reduce(tile, states);
    }
    if (schedule_.joins.columns_per_output > 1) {
      MergeColumns(schedule_, block.size, states);
    }
    if (part.first > 0 && job_.problem.op.has_index()) {
      Reindex(states, tile.outputs, part.first, 1);
    }
  }

  const Job& job_;
  const Schedule& schedule_;
  const Kernel& kernel_;

  TileScratch* const scratch_;
};

// Few outputs: tasks take splits, and their states meet in the workspace.
Status RunSplits(const Job& job, const BlockSink& sink, const Tasks& tasks,
                 Workspace* callers_workspace) {
  const Schedule& schedule = job.schedule;
  const Sharing& sharing = schedule.sharing;
  WorkspaceLoan loan(callers_workspace);
  Workspace& workspace = loan.get();
  AXISFOLD_RETURN_IF_ERROR(workspace.Reserve(sharing.workspace_bytes));
  const int64_t blocks = schedule.blocks.num_pieces();
  const auto states_of = [&](int64_t block, int64_t split) {
    return States{
        workspace.data() + (split * blocks + block) * schedule.states.bytes,
        schedule.states.pitch};
  };
  // Calls `body(worker, block, split)`. Neighbouring tasks should be neighbours
  // in memory.
  const auto for_each_split = [&](const auto& body) {
    tasks.ForEach(sharing.tasks, [&](int64_t task) {
      const bool rows = schedule.layout() == Layout::kRows;
      WithBuffers(schedule, [&](const States&, TileScratch* scratch) {
        Worker worker(job, scratch);
        body(worker, rows ? task / sharing.splits : task % blocks,
             rows ? task % sharing.splits : task / blocks);
      });
    });
  };

  for_each_split([&](Worker& worker, int64_t block, int64_t split) {
    worker.ReduceSplit(schedule.blocks.piece(block), split,
                       states_of(block, split));
  });
  for (int64_t block = 0; block < blocks; ++block) {
    const Piece piece = schedule.blocks.piece(block);
    const States total = states_of(block, 0);
    for (int64_t split = 1; split < sharing.splits; ++split) {
      MergeStates(schedule, total, states_of(block, split), piece.size);
    }
    if (job.problem.is_map()) continue;
    WithBuffers(schedule, [&](const States&, TileScratch* scratch) {
      sink.Write(piece, total, scratch);
    });
  }
  if (job.problem.is_map()) {
    for_each_split([&](Worker& worker, int64_t block, int64_t split) {
      worker.MapSplit(schedule.blocks.piece(block), split, states_of(block, 0));
    });
  }
  return {};
}

}  // namespace

void MergeStates(const Schedule& schedule, const States& into,
                 const States& from, int64_t outputs) {
  const Kernel& kernel = schedule.kernel();
  kernel.Merge(into, from, outputs);
  if (schedule.choice.counter == nullptr) return;
  // Unsigned, since a saved accumulator may claim any count.
  auto* counts = into.field<uint64_t>(kernel.fields);
  const auto* more = from.field<uint64_t>(kernel.fields);
  for (int64_t i = 0; i < outputs; ++i) counts[i] += more[i];
}

Status RunKernel(const Job& job, const BlockSink& sink,
                 const RunContext& context) {
  const Sharing& sharing = job.schedule.sharing;
  const Tasks tasks(sharing, context.executor);
  if (tasks.are_shared() && sharing.splits > 1) {
    return RunSplits(job, sink, tasks, context.workspace);
  }
  tasks.Deal(job.schedule.blocks.num_pieces(), [&](int64_t,
                                                   const Share& blocks) {
    WithBuffers(job.schedule, [&](const States& total, TileScratch* scratch) {
      Worker(job, scratch).RunBlocks(blocks, total, sink);
    });
  });
  return {};
}

}  // namespace axisfold::internal
