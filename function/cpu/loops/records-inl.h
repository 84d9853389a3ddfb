// The loops for rows too short to fill vectors well. They load a row to each
// lane, and so need no fold across lanes. Results are many, and a second pass
// over them would leave memory idle, so each vector of them goes to a sink:
// `sink(acc, first_output)`.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_RECORDS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_RECORDS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_RECORDS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_RECORDS_INL_H_
#endif

#include "function/cpu/loops/columns-inl.h"
#include "function/cpu/simd/load_fields-inl.h"
#include "sdk/geometry.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// On a general target, records are packed into columns.
constexpr bool kFoldsRecords = !kIsGeneralTarget;

// For LoopSet::max_record_length. From two vectors on, rows are usually faster
// as rows.
template <typename R>
constexpr int MaxRecordLength(int wanted = std::clamp<int>(2 * R::kStep - 1, 4,
                                                           kMaxSummedRecord)) {
  if (!kFoldsRecords || !R::kTakesRecords) return 0;
  return R::kSize >= 4 && R::kSize * R::kStep >= 16 ? wanted : 4;
}

#if HWY_TARGET != HWY_SCALAR

// A vector of R's elements as they are in memory.
template <typename R>
using RawTag = hn::CappedTag<hwy::UnsignedFromSize<R::kSize>, R::kStep>;

template <typename R>
HWY_INLINE typename R::Input ToInput(const R& reducer, hn::Vec<RawTag<R>> raw) {
  // Compilers keep this in its register.
  HWY_ALIGN hn::TFromD<RawTag<R>> elements[R::kStep];
  hn::Store(raw, RawTag<R>(), elements);
  return reducer.Load(reinterpret_cast<const std::byte*>(elements));
}

// Gives the sink `fold(records)` for each vector of records. They come in turn
// from `streams` distant parts of a plane, and the last overlaps the one
// before.
template <typename R, typename Sink, typename Fold>
HWY_INLINE void ForEachVectorOfRecords(int streams, R& reducer,
                                       const Tile& tile, Sink& sink,
                                       const Fold& fold) {
  const int64_t width = tile.plane_outputs();
  const int64_t apart = CeilDiv(width, streams * R::kStep) * R::kStep;
  for (int64_t p = 0, first = 0; first < tile.outputs; ++p, first += width) {
    const std::byte* plane = tile.plane(p);
    for (int64_t start = 0; start < apart; start += R::kStep) {
      int64_t i = start;
      do {
        const int64_t record = std::min(i, width - R::kStep);
        reducer.StartColumns(first + record);
        sink(fold(plane + record * tile.stride), first + record);
      } while (streams > 1 && (i += apart) < width);
    }
  }
}

template <int kFields, typename R, typename Sink>
AXISFOLD_LOOP void FoldInterleaved(R reducer, const Tile& given, Sink sink) {
  Tile tile = given;
  tile.stride = kFields * R::kSize;  // As it is, but now a constant.
  ForEachVectorOfRecords(
      1, reducer, tile, sink, [&](const std::byte* records) AXISFOLD_BODY {
        if (kReadsAhead<R> && tile.route.source == Source::kOuterCache)
          PrefetchBytes(records, kLead, R::kStep * tile.stride);
        const auto fields = LoadFields<kFields>(RawTag<R>(), records);
        return FoldVectors<kFields>(
            reducer,
            [&](int64_t i)
                HWY_ATTR { return ToInput(reducer, fields.values[i]); },
            0);
      });
}

// Takes 16 bytes of each record at a time. The first such step is the one that
// may use fewer.
template <typename R, typename Sink>
AXISFOLD_LOOP void FoldTransposed(R reducer, const Tile& given, Sink sink) {
  constexpr int kSide = 16 / R::kSize;
  const Tile tile = given;
  const int64_t head = (tile.length - 1) % kSide + 1;
  const int streams = kReadsAhead<R> && tile.length * R::kSize < 64 ? 1 : 4;
  const int64_t lead = LeadOverRecords(streams, R::kStep * tile.stride);
  ForEachVectorOfRecords(
      streams, reducer, tile, sink,
      [&](const std::byte* records) AXISFOLD_BODY {
        auto fields = LoadTransposed(RawTag<R>(), records, tile.stride);
        const auto field = [&](int i) HWY_ATTR {
          return ToInput(reducer, fields.values[i]);
        };
        AccOf<R> acc = reducer.Lift(field(0), 0);
        Unroll<kSide - 1>([&](int i) HWY_ATTR {
          if (i + 1 < head) acc = Step(reducer, acc, field(i + 1), i + 1);
        });
        // Side by side, the records look like no stream to a prefetcher.
        const std::byte* next = records;
        const auto prefetch = [&]() HWY_ATTR {
          PrefetchBytes(next, lead, R::kStep * 16);
          next += RoundUp(R::kStep * 16, 64);
        };
        prefetch();
        for (int64_t at = head; at < tile.length; at += kSide) {
          fields =
              LoadTransposed(RawTag<R>(), records + at * R::kSize, tile.stride);
          Unroll<kSide / 2>([&](int pair) HWY_ATTR {
            const int i = 2 * pair;
            acc = StepTwice(reducer, acc, field(i), at + i, field(i + 1),
                            at + i + 1);
          });
          prefetch();
        }
        return acc;
      });
}

#endif  // HWY_TARGET != HWY_SCALAR

template <typename R, typename Sink>
HWY_INLINE void FoldRecords([[maybe_unused]] const R& reducer,
                            [[maybe_unused]] const Tile& tile,
                            [[maybe_unused]] const Sink& sink) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (R::kSize >= 4) {
    if (tile.route.loop == Loop::kTransposedRecords)
      return FoldTransposed(reducer, tile, sink);
  } else {
    if (tile.length == 4) return FoldInterleaved<4>(reducer, tile, sink);
  }
  if constexpr (R::kSize < 8) {
    tile.length == 2 ? FoldInterleaved<2>(reducer, tile, sink)
                     : FoldInterleaved<3>(reducer, tile, sink);
  }
#endif
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_RECORDS_INL_H_
