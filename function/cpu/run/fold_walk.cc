#include "function/cpu/run/fold_walk.h"

#include "function/cpu/run/narrow_columns.h"
#include "function/cpu/run/tile_reader.h"
#include "function/cpu/run/workspace_loan.h"
#include "function/cpu/simd/mask.h"

namespace axisfold::internal {
namespace {

constexpr int64_t kMinTaskCost = 48 << 10;
constexpr int64_t kMaxTasks = 256;

// One thread's part in a run. Its buffers make up most of the stack we use.
class Worker {
 public:
  Worker(const Program& program, const Addresses& addresses)
      : program_(program), addresses_(addresses), kernel_(*program.kernel) {}

  // Everything for some blocks, one after the other.
  void RunBlocks(int64_t begin, int64_t end, const BlockSink& sink) {
    const Space& reduced = program_.spaces.reduced;
    const bool maps = program_.op().form == OpForm::kMap;
    const States total = StatesIn(total_.data());
    for (int64_t i = begin; i < end; ++i) {
      const Piece block = program_.spaces.kept.piece(i);
      if (maps && reduced.num_pieces() == 1) {
        MapTile(program_, addresses_, block, reduced.piece(0), total,
                /*whole=*/true, &scratch_);
        continue;
      }
      if (program_.tiles_span_extent) {
        ResultWriter(program_, addresses_)
            .WriteFromTile(block, total, &scratch_);
        continue;
      }
      ReduceAllSplits(block, total);
      if (maps) {
        MapParts(block, 0, reduced.num_pieces(), total);
      } else {
        sink.Write(block, total, &scratch_);
      }
    }
  }

  // One split of blocks `begin` to `end`, which take turns.
  template <typename StatesOf>
  void ReduceSplitInTurns(int64_t begin, int64_t end, int64_t split,
                          const StatesOf& total_of) {
    const Share parts = PartsOf(split);
    for (int64_t part = parts.begin; part < parts.end; ++part) {
      for (int64_t i = begin; i < end; ++i) {
        const Piece block = program_.spaces.kept.piece(i);
        if (part == parts.begin) {
          ReducePart(block, part, total_of(i));
        } else {
          AddPart(block, part, total_of(i));
        }
      }
    }
  }

  void MapSplit(const Piece& block, int64_t split, const States& total) {
    const Share parts = PartsOf(split);
    MapParts(block, parts.begin, parts.end, total);
  }

 private:
  States StatesIn(std::byte* buffer) const {
    return {buffer, program_.state_pitch};
  }

  Share PartsOf(int64_t split) const {
    return {program_.spaces.reduced.num_pieces(), program_.splits, split};
  }

  void ReduceSplit(const Piece& block, int64_t split, const States& total) {
    const Share parts = PartsOf(split);
    ReduceParts(block, parts.begin, parts.end, total);
  }

  // The same merges, in the same order, as when threads take the splits.
  void ReduceAllSplits(const Piece& block, const States& total) {
    if (program_.splits == 1) {
      return ReduceParts(block, 0, program_.spaces.reduced.num_pieces(), total);
    }
    ReduceSplit(block, 0, total);
    const States next = StatesIn(split_.data());
    for (int64_t i = 1;
         i < program_.splits && !kernel_.IsSettled(total, block.size); ++i) {
      ReduceSplit(block, i, next);
      MergeStates(program_, total, next, block.size);
    }
  }

  void ReduceParts(const Piece& block, int64_t begin, int64_t end,
                   const States& total) {
    ReducePart(block, begin, total);
    for (int64_t i = begin + 1; i < end; ++i) {
      if (!AddPart(block, i, total)) return;
    }
  }

  // Returns false if the states were settled already.
  bool AddPart(const Piece& block, int64_t index, const States& total) {
    if (kernel_.IsSettled(total, block.size)) return false;
    const States next = StatesIn(scratch_.staging.data());
    ReducePart(block, index, next);
    MergeStates(program_, total, next, block.size);
    return true;
  }

  void MapParts(const Piece& block, int64_t begin, int64_t end,
                const States& total) {
    for (int64_t i = begin; i < end; ++i) {
      MapTile(program_, addresses_, block, program_.spaces.reduced.piece(i),
              total, /*whole=*/false, &scratch_);
    }
  }

  void ReducePart(const Piece& block, int64_t index, const States& states) {
    const Piece part = program_.spaces.reduced.piece(index);
    const Tile tile =
        TileReader(program_, addresses_, &scratch_).Read(block, part);
    if (program_.counts_kept)
      CountKept(tile, states.field<int64_t>(kernel_.fields));
    if (program_.lines_per_strip > 1) {
      ReduceInStrips(program_, tile, states, &scratch_.values);
    } else {
      kernel_.Reduce(tile, states);
    }
    if (program_.columns_per_output > 1) {
      MergeColumns(program_, block.size, states, &scratch_.values);
    }
    if (part.first > 0 && program_.op().has_index()) {
      Reindex(states, tile.outputs, part.first, 1);
    }
  }

  const Program& program_;
  const Addresses& addresses_;
  const Kernel& kernel_;
  TileBuffer total_;
  TileScratch scratch_;
  TileBuffer split_;
};

// The functions with buffers are not inlined, so that no two are on the stack.
__attribute__((noinline)) void WriteBlock(const BlockSink& sink,
                                          const Piece& block,
                                          const States& states) {
  TileScratch scratch;
  sink.Write(block, states, &scratch);
}

// Few outputs: tasks take splits, and their states meet in the workspace.
Status RunSplits(const Program& program, const Addresses& addresses,
                 const BlockSink& sink, const RunContext& context) {
  WorkspaceLoan loan(context.workspace);
  Workspace& workspace = loan.get();
  AXISFOLD_RETURN_IF_ERROR(workspace.Reserve(KernelWorkspaceBytes(program)));
  const Space& kept = program.spaces.kept;
  const int64_t blocks = kept.num_pieces();
  const auto states_of = [&](int64_t block, int64_t split) {
    return States{
        workspace.data() + (split * blocks + block) * program.state_bytes,
        program.state_pitch};
  };
  const int64_t groups = CeilDiv(blocks, program.blocks_in_turn);
  // Neighbouring tasks should be neighbours in memory.
  const auto for_each_split = [&](const auto& body) {
    const auto run = [&](int64_t task) {
      Worker worker(program, addresses);
      program.layout == Layout::kRows
          ? body(worker, task / program.splits, task % program.splits)
          : body(worker, task % groups, task / groups);
    };
    const int64_t tasks = groups * program.splits;
    if (context.executor != nullptr)
      return context.executor->ParallelFor(tasks, Task::Of(run));
    for (int64_t task = 0; task < tasks; ++task) Task::Of(run)(task);
  };

  for_each_split([&](Worker& worker, int64_t group, int64_t split) {
    const Share share(blocks, groups, group);
    worker.ReduceSplitInTurns(
        share.begin, share.end, split,
        [&](int64_t block) { return states_of(block, split); });
  });
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t outputs = kept.piece(block).size;
    for (int64_t split = 1; split < program.splits; ++split) {
      MergeStates(program, states_of(block, 0), states_of(block, split),
                  outputs);
    }
  }
  if (program.op().form == OpForm::kMap) {
    for_each_split([&](Worker& worker, int64_t block, int64_t split) {
      worker.MapSplit(kept.piece(block), split, states_of(block, 0));
    });
  } else {
    for (int64_t block = 0; block < blocks; ++block) {
      WriteBlock(sink, kept.piece(block), states_of(block, 0));
    }
  }
  return {};
}

__attribute__((noinline)) void RunBlocks(const Program& program,
                                         const Addresses& addresses,
                                         int64_t begin, int64_t end,
                                         const BlockSink& sink) {
  Worker(program, addresses).RunBlocks(begin, end, sink);
}

}  // namespace

void MergeStates(const Program& program, const States& into, const States& from,
                 int64_t outputs) {
  program.kernel->Merge(into, from, outputs);
  if (!program.counts_kept) return;
  // Unsigned, since a saved accumulator may claim any count.
  auto* counts = into.field<uint64_t>(program.kernel->fields);
  const auto* more = from.field<uint64_t>(program.kernel->fields);
  for (int64_t i = 0; i < outputs; ++i) counts[i] += more[i];
}

int64_t KernelWorkspaceBytes(const Program& program) {
  if (program.splits == 1 && program.blocks_in_turn == 1) return 0;
  return program.spaces.kept.num_pieces() * program.splits *
         program.state_bytes;
}

Status RunKernel(const Program& program, const Addresses& addresses,
                 const BlockSink& sink, const RunContext& context) {
  const int64_t blocks = program.spaces.kept.num_pieces();
  const bool shared =
      IsWorthSharing(program, context.executor, blocks * program.splits);
  // Turns change no bit, so they are no reason to grow the caller's workspace.
  const bool takes_turns =
      program.blocks_in_turn > 1 &&
      (shared || context.workspace == nullptr ||
       context.workspace->capacity() >= KernelWorkspaceBytes(program));
  if (takes_turns || (shared && program.splits > 1))
    return RunSplits(program, addresses, sink, context);
  if (!shared) {
    RunBlocks(program, addresses, 0, blocks, sink);
    return {};
  }
  const int64_t tasks = std::clamp<int64_t>(program.cost / kMinTaskCost, 1,
                                            std::min(blocks, kMaxTasks));
  context.executor->ParallelFor(tasks, Task::Of([&](int64_t task) {
                                  const Share share(blocks, tasks, task);
                                  RunBlocks(program, addresses, share.begin,
                                            share.end, sink);
                                }));
  return {};
}

}  // namespace axisfold::internal
