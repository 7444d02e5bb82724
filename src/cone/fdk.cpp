#include "cone/fdk.hpp"

#include <algorithm>

namespace raymill {

Range Fdk::rows_sampled(const Range& slices) const {
  auto lowest = double(rows);
  double highest = -1;
  for (const ViewMatrix& matrix : matrices) {
    for (int corner = 0; corner < 8; ++corner) {
      const auto slice = double((corner & 1) != 0 ? slices.end - 1 : slices.begin);
      const auto y = double((corner & 2) != 0 ? volume[1] - 1 : 0);
      const auto x = double((corner & 4) != 0 ? volume[2] - 1 : 0);
      const double w = apply(matrix.w, slice, y, x);
      if (w < least_w) return {0, rows};  // The slab reaches the source, and so casts its shadow everywhere.
      const double at = apply(matrix.row, slice, y, x) / w;
      lowest = std::min(lowest, at);
      highest = std::max(highest, at);
    }
    if (lowest <= 0 && highest >= double(rows - 1)) break;
  }
  constexpr double rounding = 0.01;  // Of the kernels' positions.
  const auto begin = Index(std::clamp(lowest - rounding, 0.0, double(rows - 1)));
  return {begin, Index(std::clamp(highest + rounding + 2, double(begin + 1), double(rows)))};
}

Range Fdk::rows_needed(const Range& slices) const {
  const Range sampled = rows_sampled(slices);
  const Index halo = std::ssize(column_taps) - 1;
  return intersect(Range{sampled.begin - halo, sampled.end + halo}, Range{0, rows});
}

}  // namespace raymill
