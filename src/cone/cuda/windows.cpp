#include "cone/cuda/windows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace raymill::cuda {

WindowBounds window_bounds(const Fdk& plan, const Shape& block) {
  WindowBounds bounds{.least_w = std::numeric_limits<double>::max()};
  for (const ViewMatrix& matrix : plan.matrices) {
    // The slope of a position p = n / w along an axis is (n' - p w') / w. Both p and w have their extremes at corners.
    double least = std::numeric_limits<double>::max();
    double columns = 0;
    double rows = 0;
    for (int corner = 0; corner < 8; ++corner) {
      const auto edge = [&](int axis) {
        return double((corner >> axis & 1) * (round_up(plan.volume[axis], block[axis]) - 1));
      };
      const auto at = [&](const ViewMatrix::Row& row) { return apply(row, edge(0), edge(1), edge(2)); };
      const double w = std::max<double>(at(matrix.w), least_w);
      const auto change = [&](const ViewMatrix::Row& row, int axis) {
        return std::abs(row[axis] - at(row) / w * matrix.w[axis]) * double(block[axis] - 1);
      };
      least = std::min(least, w);
      columns = std::max(columns, change(matrix.column, 0) + change(matrix.column, 1) + change(matrix.column, 2));
      rows = std::max(rows, change(matrix.row, 0) + change(matrix.row, 1) + change(matrix.row, 2));
      bounds.upright &= change(matrix.column, 0) < 1e-4 && std::abs(matrix.w[0]) * double(block[0]) < 1e-6;
    }
    bounds.columns = std::max(bounds.columns, columns / least);
    bounds.rows = std::max(bounds.rows, rows / least);
    bounds.least_w = std::min(bounds.least_w, least);
  }
  return bounds;
}

}  // namespace raymill::cuda
