#include "function/cpu/run/top_k.h"

#include <algorithm>
#include <numeric>

#include "function/cpu/run/fold_walk.h"
#include "function/cpu/run/shortlist.h"
#include "function/cpu/run/tile_reader.h"
#include "function/cpu/run/winner_writer.h"
#include "function/cpu/run/workspace_loan.h"

namespace axisfold::internal {
namespace {

// Each task has a list in the workspace.
constexpr int64_t kMaxTasks = 32;
constexpr int64_t kMinElementsPerSplit = 64 << 10;

int64_t ListCapacity(const Program& program) {
  if (program.layout == Layout::kColumns) {
    return program.descriptor->k *
           RoundUp(program.spaces.kept.max_piece_size(), kColumnListUnit);
  }
  return Shortlist<int64_t>::Capacity(program.descriptor->k,
                                      program.signature.extent);
}

// How many tasks share each row, when rows are few and far longer than k.
int64_t SplitsPerRow(const Program& program) {
  if (program.layout == Layout::kColumns) return 1;
  const int64_t least =
      std::max(kMinElementsPerSplit, 64 * program.descriptor->k);
  const Spaces& spaces = program.spaces;
  return std::max<int64_t>(
      std::min({kMaxTasks / spaces.kept.size(),
                program.signature.extent / least, spaces.reduced.num_pieces()}),
      1);
}

int64_t NumTasks(const Program& program) {
  return std::min(program.spaces.kept.num_pieces() * SplitsPerRow(program),
                  kMaxTasks);
}

// One task's search.
template <typename Key>
class Searcher {
 public:
  Searcher(const Program& program, const Addresses& addresses, Candidate* list)
      : program_(program),
        reader_(program, addresses, &scratch_),
        ranking_(FindRanking<Key>(program.x->dtype)),
        k_(program.descriptor->k),
        list_(list) {}

  void SearchBlock(const Piece& block, const WinnerWriter& writer) {
    const Space& reduced = program_.spaces.reduced;
    if (program_.layout == Layout::kColumns)
      return SearchColumns(block, writer);
    if (reduced.num_pieces() == 1 && program_.chunk_length == 0)
      return SearchWholeRows(block, writer);
    writer.Write(block, [&](int64_t row) {
      return Winners{list_,
                     SearchParts(block, row, {reduced.num_pieces(), 1, 0})};
    });
  }

  // Returns the length of the sorted list. Without chunks, a block is one row.
  int64_t SearchParts(const Piece& block, int64_t row, const Share& parts) {
    const Space& reduced = program_.spaces.reduced;
    Shortlist<Key> list(ranking_, k_, list_);
    if (program_.chunk_length > 0) {
      for (int64_t i = parts.begin; i < parts.end && list.Prune(); ++i) {
        const Piece part = reduced.piece(i);
        AddBestChunks(reader_.Read(block, part).line(row), part, &list);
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
      list.Add(keys_, tile.keep, tile.length,
               [&](int64_t at) { return part.first + at; });
    }
    return list.Sort();
  }

 private:
  void SearchWholeRows(const Piece& block, const WinnerWriter& writer) {
    const Tile tile = reader_.Read(block, program_.spaces.reduced.piece(0));
    const bool alone = tile.length >= kMinRowRankedAlone && !tile.keep;
    uint16_t winners[kMaxRowsRankedAlone * kMaxRowRanks + 1];
    const bool ranked =
        alone && k_ <= kMaxRowRanks && ranking_.rank_rows != nullptr &&
        ranking_.rank_rows(tile, k_, !program_.descriptor->largest, winners);
    if (!alone) MakeKeys(tile);
    writer.Write(block, [&](int64_t row) {
      if (ranked) {
        for (int64_t i = 0; i < k_; ++i) list_[i].index = winners[row * k_ + i];
        return Winners{list_, k_};
      }
      if (alone) MakeKeys({tile.line(row), 0, 1, tile.length, tile.layout});
      const int64_t first = alone ? 0 : row * tile.length;
      Shortlist<Key> list(ranking_, k_, list_);
      list.Add(keys_ + first, tile.keep ? tile.keep + first : nullptr,
               tile.length, [](int64_t at) { return at; });
      return Winners{list_, list.Sort()};
    });
  }

  void SearchColumns(const Piece& block, const WinnerWriter& writer) {
    const Space& reduced = program_.spaces.reduced;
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
    const int64_t length = program_.chunk_length;
    const int64_t bytes = length * SizeOf(program_.x->dtype);
    const int shift = __builtin_ctzll(length);
    const int64_t whole = part.size >> shift;
    uint16_t chunks[kMaxRankingElements + kMaxLanes];
    int64_t found = SiftChunks(
        {row, bytes, whole, length, Layout::kRows, nullptr, program_.hints},
        list, chunks);
    if (whole * length < part.size) chunks[found++] = whole;

    for (int64_t done = 0; done < found && list->Prune();) {
      const uint16_t* batch = chunks + done;
      const int64_t size = std::min(found - done, kMaxRankingElements >> shift);
      int64_t count = 0;
      for (int64_t i = 0; i < size; ++i) {
        const int64_t elements =
            std::min(length, part.size - batch[i] * length);
        ranking_.make_keys(row + batch[i] * bytes, elements,
                           !program_.descriptor->largest, keys_ + count);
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
    const bool largest = program_.descriptor->largest;
    const int64_t count = chunks.outputs;
    std::byte* peaks = scratch_.values.data();
    program_.chunk_kernel->ReduceAndFinish(
        chunks, {scratch_.staging.data(), 0},
        {count, nullptr, chunks.length, program_.descriptor, {peaks}, false});
    ranking_.make_keys(peaks, count, !largest, keys_);
    // A NaN hides its chunk's smallest number.
    if (!largest && IsFloat(program_.x->dtype) &&
        ranking_.find_between(keys_, count, Shortlist<Key>::kBottom,
                              Shortlist<Key>::kBottom, 0, rows) > 0) {
      std::iota(rows, rows + count, 0);
      return count;
    }
    const int64_t found = list->Sift(keys_, nullptr, count, rows);
    if (!std::is_sorted(rows, rows + found)) std::sort(rows, rows + found);
    return found;
  }

  Tile ReadKeys(const Piece& block, const Piece& part) {
    const Tile tile = reader_.Read(block, part);
    MakeKeys(tile);
    return tile;
  }

  void MakeKeys(const Tile& tile) {
    const bool reversed = !program_.descriptor->largest;
    const int64_t count = tile.outputs * tile.length;
    const bool dense = tile.stride == tile.width() * SizeOf(program_.x->dtype);
    for (int64_t row = 0; row < (dense ? 1 : tile.outputs); ++row) {
      ranking_.make_keys(tile.line(row), dense ? count : tile.length, reversed,
                         keys_ + row * tile.length);
    }
    if (tile.keep != nullptr) ranking_.leave_out(tile.keep, count, keys_);
  }

  const Program& program_;
  TileScratch scratch_;
  TileReader reader_;
  const Ranking<Key> ranking_;
  const int64_t k_;
  Candidate* const list_;
  alignas(64) Key keys_[kMaxRankingElements + kMaxLanes];
};

// Each task ranks a part of a row. The parts' lists are then joined.
template <typename Key>
void SearchSplitRows(const Program& program, const Addresses& addresses,
                     Candidate* lists, Executor* executor) {
  const Spaces& spaces = program.spaces;
  const int64_t splits = SplitsPerRow(program);
  const int64_t capacity = ListCapacity(program);
  int64_t lengths[kMaxTasks];
  executor->ParallelFor(
      NumTasks(program), Task::Of([&](int64_t task) {
        lengths[task] =
            Searcher<Key>(program, addresses, lists + task * capacity)
                .SearchParts(
                    spaces.kept.piece(task / splits), 0,
                    {spaces.reduced.num_pieces(), splits, task % splits});
      }));
  const WinnerWriter writer(program, addresses);
  for (int64_t row = 0; row < spaces.kept.size(); ++row) {
    Candidate* joined = lists + row * splits * capacity;
    Candidate* end = joined + lengths[row * splits];
    for (int64_t task = row * splits + 1; task < (row + 1) * splits; ++task) {
      end = std::copy_n(lists + task * capacity, lengths[task], end);
    }
    const int64_t count = std::min(end - joined, program.descriptor->k);
    std::partial_sort(joined, joined + count, end);
    writer.Write(spaces.kept.piece(row), [&](int64_t) {
      return Winners{joined, count};
    });
  }
}

template <typename Key>
Status Search(const Program& program, const Addresses& addresses,
              const RunContext& context) {
  const bool shared =
      IsWorthSharing(program, context.executor, NumTasks(program));
  const int64_t tasks = shared ? NumTasks(program) : 1;
  const int64_t capacity = ListCapacity(program);
  WorkspaceLoan loan(context.workspace);
  Workspace& workspace = loan.get();
  AXISFOLD_RETURN_IF_ERROR(workspace.Reserve(TopKWorkspaceBytes(program) /
                                             NumTasks(program) * tasks));
  auto* lists = reinterpret_cast<Candidate*>(workspace.data());
  if (shared && SplitsPerRow(program) > 1) {
    SearchSplitRows<Key>(program, addresses, lists, context.executor);
    return {};
  }
  const WinnerWriter writer(program, addresses);
  const auto search = [&](int64_t task) {
    Searcher<Key> searcher(program, addresses, lists + task * capacity);
    const Share blocks(program.spaces.kept.num_pieces(), tasks, task);
    for (int64_t i = blocks.begin; i < blocks.end; ++i) {
      searcher.SearchBlock(program.spaces.kept.piece(i), writer);
    }
  };
  shared ? context.executor->ParallelFor(tasks, Task::Of(search)) : search(0);
  return {};
}

}  // namespace

int64_t TopKWorkspaceBytes(const Program& program) {
  // No allocation of this size succeeds, and the product cannot overflow.
  const int64_t capacity = std::min(ListCapacity(program), int64_t{1} << 52);
  return NumTasks(program) * capacity * int64_t{sizeof(Candidate)};
}

Status RunTopK(const Program& program, const Addresses& addresses,
               const RunContext& context) {
  return SizeOf(program.x->dtype) == 8
             ? Search<int64_t>(program, addresses, context)
             : Search<int32_t>(program, addresses, context);
}

}  // namespace axisfold::internal
