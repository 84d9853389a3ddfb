#include <iterator>
#include <string>

#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {
namespace {

// In the order of their enums.
constexpr const char* kLoopNames[] = {
    "row batches",        "short rows",    "long rows",
    "rows abreast",       "rows in parts", "overlapped rows",
    "rank rows",          "rank quads",    "rank parts",
    "rank chunks",        "select",        "interleaved records",
    "transposed records", "columns",       "bands",
    "line pairs",         "rank columns",  "scan"};
static_assert(std::size(kLoopNames) == static_cast<int>(Loop::kScan) + 1);
constexpr const char* kKindNames[] = {"no",    "tuned", "general",
                                      "Eigen", "copy",  "host"};
constexpr const char* kPackingNames[] = {"none", "copied", "masked"};
constexpr const char* kSourceNames[] = {"L1", "cache", "memory"};

class Line {
 public:
  void Add(const char* key, const std::string& value) {
    text_.append(text_.empty() ? "" : ", ")
        .append(key)
        .append(" ")
        .append(value);
  }
  template <typename Enum>
  void Add(const char* key, const char* const* names, Enum value) {
    Add(key, names[static_cast<int>(value)]);
  }
  void AddIfSeveral(const char* key, int64_t count) {
    if (count > 1) Add(key, std::to_string(count));
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string Times(int64_t a, int64_t b) {
  return std::to_string(a) + " x " + std::to_string(b);
}

}  // namespace

std::string Describe(const Problem& problem, const Schedule& schedule) {
  const std::string title =
      std::string(problem.op.name) + " of " + NameOf(problem.dtype()) + ": ";
  if (!problem.has_work()) return title + "no results";

  const Route& route = schedule.routes.usual;
  Line line;
  line.Add("loop", kLoopNames, route.loop);
  if (route.loop == Loop::kColumns) {
    line.AddIfSeveral("lines per sweep", route.lines_per_sweep);
  }
  if (schedule.choice.kernel != nullptr) {
    line.Add("kernel", kKindNames, schedule.choice.kind);
  }
  line.Add("packing", kPackingNames, schedule.packing);
  if (schedule.choice.tile_dtype != problem.dtype()) {
    line.Add("read as", NameOf(schedule.choice.tile_dtype));
  }
  if (!schedule.is_packed()) line.Add("source", kSourceNames, route.source);
  line.Add("tile", Times(schedule.blocks.max_piece_size(),
                         schedule.parts.max_piece_size()));
  line.Add("tiles",
           Times(schedule.blocks.num_pieces(), schedule.parts.num_pieces()));
  line.AddIfSeveral("lines per strip", schedule.joins.lines_per_strip);
  line.AddIfSeveral("columns per output", schedule.joins.columns_per_output);
  line.AddIfSeveral("listed lines", schedule.joins.num_line_offsets);
  line.AddIfSeveral("planes", schedule.joins.num_plane_offsets);
  if (schedule.blocks.is_narrowed()) line.Add("blocks", "transposed");

  line.AddIfSeveral("splits", schedule.sharing.splits);
  line.Add("tasks", std::to_string(schedule.sharing.tasks));
  return title + line.text();
}

}  // namespace axisfold::internal
