#include "tools/reduce_tool/spelling.h"

#include <algorithm>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"

namespace axisfold::tool {
namespace {

constexpr size_t kMaxListed = 16;
constexpr size_t kMaxSlips = 3;

// The fewest insertions, deletions, replacements and swaps of neighbours that
// turn one into the other.
size_t Slips(const std::string& a, const std::string& b) {
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

const std::string* Nearest(const std::string& typed,
                           const std::vector<std::string>& names) {
  const std::string* nearest = nullptr;
  size_t fewest = std::min(typed.size() / 3, kMaxSlips) + 1;
  for (const std::string& name : names) {
    const std::string known = Canonical(name);
    // As "maximum" and "reduce_sum" hold "max" and "sum".
    const bool held = known.size() > 2 &&
                      (StartsWith(typed, known) || EndsWith(typed, known));
    if (!held && typed.size() > known.size() + kMaxSlips) continue;
    const size_t slips = std::min(Slips(typed, known), held ? 2 : fewest);
    if (slips < fewest) {
      nearest = &name;
      fewest = slips;
    }
  }
  return nearest;
}

}  // namespace

StatusOr<size_t> Choose(const char* kind, std::string_view typed,
                        const std::vector<std::string>& names) {
  const std::string wanted = Canonical(typed);
  for (size_t i = 0; i < names.size(); ++i) {
    if (Canonical(names[i]) == wanted) return i;
  }
  std::string hint = "see --help";
  if (names.size() <= kMaxListed) {
    hint = "use one of " + Join(names, ", ");
  } else if (const std::string* nearest = Nearest(wanted, names)) {
    hint = "did you mean '" + *nearest + "'?";
  }
  return InvalidArgument("unknown ", kind, " '", typed, "'; ", hint);
}

}  // namespace axisfold::tool
