#include "function/cpu/run/top_k.h"

#include <algorithm>
#include <numeric>

#include "function/cpu/plan/tuning.h"
#include "function/cpu/run/shortlist.h"
#include "function/cpu/run/tasks.h"
#include "function/cpu/run/tile_reader.h"
#include "function/cpu/run/winner_writer.h"
#include "function/cpu/run/workspace_loan.h"

namespace axisfold::internal {
namespace {

// One task's search.
template <typename Key>
class Searcher {
 public:
  Searcher(const Job& job, Candidate* list)
      : job_(job),
        schedule_(job.schedule),
        ranking_(FindRanking<Key>(schedule_.choice.tile_dtype)),
        k_(job.problem.descriptor.k),
        reversed_(!job.problem.descriptor.largest),
        list_(list) {}

  void SearchBlock(const Piece& block, const WinnerWriter& writer) {
    const Loop loop = schedule_.loop();
    if (loop == Loop::kRankColumns) return SearchColumns(block, writer);
    if (loop == Loop::kRankRows || loop == Loop::kRankQuads) {
      return SearchWholeRows(block, writer);
    }
    const Share parts(schedule_.parts.num_pieces(), 1, 0);
    WriteRows(block, writer,
              [&](int64_t row) { return SearchParts(block, row, parts); });
  }

  // Returns the length of the sorted list. Without chunks, a block is one row.
  __attribute__((noinline)) int64_t SearchParts(const Piece& block, int64_t row,
                                                const Share& parts) {
    const Partition& reduced = schedule_.parts;
    Shortlist<Key> list(ranking_, k_, list_);
    if (schedule_.loop() == Loop::kRankChunks) {
      for (int64_t i = parts.begin; i < parts.end && list.Prune(); ++i) {
        const Piece part = reduced.piece(i);
        AddBestChunks(Read(block, part).line(row), part, &list);
      }
      return list.Sort();
    }
    // Ascending data would otherwise replace the whole list in every tile.
    for (int64_t i = std::max(parts.end - 2, parts.begin + 2); i < parts.end;
         ++i) {
      list.Preview(keys_, ReadKeys(block, reduced.piece(i)).length);
    }
    for (int64_t i = parts.begin; i < parts.end && list.Prune(); ++i) {
      const Piece part = reduced.piece(i);
      const Tile tile = ReadKeys(block, part);
      list.Add(keys_, tile.included, tile.length,
               [&](int64_t at) { return part.first + at; });
    }
    return list.Sort();
  }

 private:
  // `search(row)` leaves a row's winners in the list, and returns how many.
  template <typename Search>
  void WriteRows(const Piece& block, const WinnerWriter& writer,
                 const Search& search) {
    int64_t row = 0;
    schedule_.blocks.ForEachPosition(block, [&](const Offsets& start) {
      writer.WriteRow(start, list_, search(row++));
    });
  }

  void SearchWholeRows(const Piece& block, const WinnerWriter& writer) {
    const Tile tile = Read(block, schedule_.parts.whole());
    uint16_t winners[kMaxRowsRankedAlone * kMaxQuadRanks + 1];
    if (schedule_.loop() == Loop::kRankQuads &&
        schedule_.ranking.rank_quads(tile, k_, reversed_, winners)) {
      return WriteRows(block, writer, [&](int64_t row) {
        for (int64_t i = 0; i < k_; ++i) list_[i].index = winners[row * k_ + i];
        return k_;
      });
    }
    RankRows(block, tile, writer);
  }

  __attribute__((noinline)) void RankRows(const Piece& block, const Tile& tile,
                                          const WinnerWriter& writer) {
    const bool alone = tile.length >= kMinRowRankedAlone && !tile.included;
    if (!alone) MakeKeys(tile);
    WriteRows(block, writer, [&](int64_t row) {
      if (alone) MakeKeys({tile.line(row), 0, 1, tile.length, tile.route});
      const int64_t first = alone ? 0 : row * tile.length;
      Shortlist<Key> list(ranking_, k_, list_);
      list.Add(keys_ + first, tile.included ? tile.included + first : nullptr,
               tile.length, [](int64_t at) { return at; });
      return list.Sort();
    });
  }

  void SearchColumns(const Piece& block, const WinnerWriter& writer) {
    const Partition& reduced = schedule_.parts;
    const int64_t pitch = RoundUp(block.size, kColumnListUnit);
    auto* storage = reinterpret_cast<Key*>(list_);
    const ColumnLists<Key> lists{storage, storage + k_ * pitch, k_, pitch};
    for (int64_t i = 0; i < reduced.num_pieces(); ++i) {
      const Piece part = reduced.piece(i);
      Tile tile = ReadKeys(block, part);
      tile.data = reinterpret_cast<const std::byte*>(keys_);
      ranking_.rank_columns(tile, part.first, lists);
    }
    writer.WriteColumns(block, lists.positions, pitch);
  }

  // A chunk can hold a winner only if its own best element could be one. The
  // max or min kernel finds those far faster than keys can be made.
  void AddBestChunks(const std::byte* row, const Piece& part,
                     Shortlist<Key>* list) {
    const int64_t length = schedule_.ranking.chunk_length;
    const int64_t bytes = length * SizeOf(job_.problem.dtype());
    const int shift = __builtin_ctzll(length);
    const int64_t whole = part.size >> shift;
    uint16_t chunks[kMaxRankingElements + kMaxLanes];
    int64_t found =
        SiftChunks({row, bytes, whole, length, schedule_.ranking.chunk_route},
                   list, chunks);
    if (whole * length < part.size) chunks[found++] = whole;

    for (int64_t done = 0; done < found && list->Prune();) {
      const uint16_t* batch = chunks + done;
      const int64_t size = std::min(found - done, kMaxRankingElements >> shift);
      int64_t count = 0;
      for (int64_t i = 0; i < size; ++i) {
        const int64_t elements =
            std::min(length, part.size - batch[i] * length);
        ranking_.make_keys(row + batch[i] * bytes, elements, reversed_,
                           keys_ + count);
        count += elements;
      }
      list->Add(keys_, nullptr, count, [&](int64_t at) {
        return part.first + batch[at >> shift] * length + (at & (length - 1));
      });
      done += size;
    }
  }

  // Lists the rows of `chunks` that may hold winners, in order.
  int64_t SiftChunks(const Tile& chunks, Shortlist<Key>* list, uint16_t* rows) {
    const int64_t count = chunks.outputs;
    std::byte* peaks = scratch_.values;
    schedule_.ranking.chunk_kernel->ReduceAndFinish(chunks,
                                                    {scratch_.staging, 0},
                                                    {count,
                                                     nullptr,
                                                     chunks.length,
                                                     &job_.problem.descriptor,
                                                     {peaks},
                                                     false});
    ranking_.make_keys(peaks, count, reversed_, keys_);
    // A NaN hides its chunk's smallest number.
    if (reversed_ && IsFloat(job_.problem.dtype()) &&
        ranking_.find_between(keys_, count, Shortlist<Key>::kBottom,
                              Shortlist<Key>::kBottom, 0, rows) > 0) {
      std::iota(rows, rows + count, 0);
      return count;
    }
    const int64_t found = list->Sift(keys_, nullptr, count, rows);
    if (!std::is_sorted(rows, rows + found)) std::sort(rows, rows + found);
    return found;
  }

  Tile Read(const Piece& block, const Piece& part) {
    return ReadTile(job_, {block, part}, &scratch_);
  }

  Tile ReadKeys(const Piece& block, const Piece& part) {
    const Tile tile = Read(block, part);
    MakeKeys(tile);
    return tile;
  }

  void MakeKeys(const Tile& tile) {
    const int64_t count = tile.outputs * tile.length;
    const bool dense =
        tile.stride == tile.width() * SizeOf(schedule_.choice.tile_dtype);
    for (int64_t row = 0; row < (dense ? 1 : tile.outputs); ++row) {
      ranking_.make_keys(tile.line(row), dense ? count : tile.length, reversed_,
                         keys_ + row * tile.length);
    }
    if (tile.included != nullptr)
      ranking_.leave_out(tile.included, count, keys_);
  }

  const Job& job_;
  const Schedule& schedule_;
  ScratchOnStack scratch_;
  const Ranking<Key> ranking_;
  const int64_t k_;
  const bool reversed_;
  Candidate* const list_;
  alignas(64) Key keys_[kMaxRankingElements + kMaxLanes];
};

// Each task ranks a split of a row. The splits' lists are then joined.
template <typename Key>
void SearchSplitRows(const Job& job, const Tasks& tasks, Candidate* lists) {
  const Schedule& schedule = job.schedule;
  const int64_t splits = schedule.sharing.splits;
  const int64_t capacity = schedule.ranking.list_capacity;
  int64_t lengths[tuning::kMaxRankingTasks];
  tasks.ForEach(tasks.count(), [&](int64_t task) {
    lengths[task] =
        Searcher<Key>(job, lists + task * capacity)
            .SearchParts(schedule.blocks.piece(task / splits), 0,
                         {schedule.parts.num_pieces(), splits, task % splits});
  });
  const WinnerWriter writer(job);
  for (int64_t row = 0; row < schedule.blocks.size(); ++row) {
    Candidate* joined = lists + row * splits * capacity;
    Candidate* end = joined + lengths[row * splits];
    for (int64_t task = row * splits + 1; task < (row + 1) * splits; ++task) {
      end = std::copy_n(lists + task * capacity, lengths[task], end);
    }
    const int64_t count = std::min(end - joined, job.problem.descriptor.k);
    std::partial_sort(joined, joined + count, end);
    writer.WriteRow(schedule.blocks.piece(row).offset, joined, count);
  }
}

// Not inlined, so that only one Searcher is ever on the stack.
template <typename Key>
__attribute__((noinline)) void SearchBlocks(const Job& job, const Share& blocks,
                                            Candidate* list) {
  const WinnerWriter writer(job);
  Searcher<Key> searcher(job, list);
  for (int64_t i = blocks.begin; i < blocks.end; ++i) {
    searcher.SearchBlock(job.schedule.blocks.piece(i), writer);
  }
}

template <typename Key>
Status Search(const Job& job, const RunContext& context) {
  const Schedule& schedule = job.schedule;
  const Sharing& sharing = schedule.sharing;
  const Tasks tasks(sharing, context.executor);
  WorkspaceLoan loan(context.workspace);
  Workspace& workspace = loan.get();
  AXISFOLD_RETURN_IF_ERROR(workspace.Reserve(sharing.workspace_bytes /
                                             sharing.tasks * tasks.count()));
  auto* lists = reinterpret_cast<Candidate*>(workspace.data());
  if (tasks.are_shared() && sharing.splits > 1) {
    SearchSplitRows<Key>(job, tasks, lists);
  } else {
    tasks.Deal(
        schedule.blocks.num_pieces(), [&](int64_t task, const Share& blocks) {
          SearchBlocks<Key>(job, blocks,
                            lists + task * schedule.ranking.list_capacity);
        });
  }
  return {};
}

}  // namespace

Status RunTopK(const Job& job, const RunContext& context) {
  return SizeOf(job.schedule.choice.tile_dtype) == 8
             ? Search<int64_t>(job, context)
             : Search<int32_t>(job, context);
}

}  // namespace axisfold::internal
