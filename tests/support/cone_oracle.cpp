#include "support/cone_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace raymill::test {
namespace {

using std::numbers::pi;

/// The filter in space, over two periods, so that a convolution need not wrap. It is even.
std::vector<double> impulse_response(const Fdk& plan) {
  const Index period = plan.row.padded;
  std::vector<double> cosines(period);
  for (Index i = 0; i < period; ++i) cosines[i] = std::cos(2 * pi * double(i) / double(period));
  std::vector<double> taps(2 * period);
  for (Index n = 0; n <= period / 2; ++n) {
    double sum = 0;
    for (Index k = 0, turn = 0; k <= period / 2; ++k, turn += turn + n < period ? n : n - period) {
      sum += (k == 0 || 2 * k == period ? 1 : 2) * double(plan.response[k]) * cosines[turn];
    }
    taps[n] = taps[period - n] = sum;
  }
  std::copy_n(taps.begin(), period, taps.begin() + period);
  return taps;
}

/// One view after steps 1 to 3, worked out as far as it is sampled.
class FilteredView {
 public:
  FilteredView(const Fdk& plan, const std::vector<double>& impulse, View3<const float> line_integrals, Index view)
      : plan_(plan),
        impulse_(impulse),
        line_integrals_(line_integrals),
        view_(view),
        padded_(plan.rows),
        filtered_(plan.rows * plan.kept.size(), NAN) {}

  double at(double column, double row) {
    const double left = std::floor(column);
    const double below = std::floor(row);
    const auto along = [&](double y) { return std::lerp(pixel(left, y), pixel(left + 1, y), column - left); };
    return std::lerp(along(below), along(below + 1), row - below);
  }

 private:
  double pixel(double x, double y) {
    if (x < double(plan_.kept.begin) || x >= double(plan_.kept.end) || y < 0 || y >= double(plan_.rows)) return 0;
    const auto column = Index(x);
    const auto row = Index(y);
    double& value = filtered_[row * plan_.kept.size() + column - plan_.kept.begin];
    if (!std::isnan(value)) return value;
    std::vector<double>& bins = padded_[row];
    if (bins.empty()) bins = padded_row(row);
    const Index period = plan_.row.padded;
    const Index bin = ((column + plan_.extrapolation.left) % period + period) % period;
    return value = std::inner_product(bins.begin(), bins.end(), impulse_.begin() + period - bin, 0.0);
  }

  [[nodiscard]] std::vector<double> smoothed_row(Index row) const {
    const ViewWeights& weights = plan_.weights[view_];
    const Index halo = std::ssize(plan_.column_taps) - 1;
    std::vector<double> sums(plan_.columns);
    for (Index from = std::max<Index>(row - halo, 0); from <= std::min(row + halo, plan_.rows - 1); ++from) {
      for (Index column = 0; column < plan_.columns; ++column) {
        sums[column] += double(plan_.column_taps[std::abs(from - row)]) * line_integrals_(view_, from, column) *
                        cosine_weight(weights, float(column), float(from)) *
                        redundancy_weight(weights, plan_.redundancy, float(column), float(from));
      }
    }
    return sums;
  }

  [[nodiscard]] std::vector<double> padded_row(Index row) const {
    const std::vector<double> own = smoothed_row(row);
    const auto sample = [&](int column) { return float(own[std::clamp<Index>(column, 0, plan_.columns - 1)]); };
    std::vector<double> bins;
    for (int column = -plan_.extrapolation.left; column < plan_.columns + plan_.extrapolation.right; ++column) {
      bins.push_back(extrapolated(plan_.extrapolation, sample, column, int(plan_.columns)));
    }
    const bool edge = plan_.row.padding == Padding::edge;
    const double left = edge ? bins.front() : 0;
    const double right = edge ? bins.back() : 0;
    bins.resize((plan_.row.columns + plan_.row.padded) / 2, right);
    bins.resize(plan_.row.padded, left);
    return bins;
  }

  const Fdk& plan_;
  const std::vector<double>& impulse_;
  View3<const float> line_integrals_;
  Index view_;
  std::vector<std::vector<double>> padded_;
  std::vector<double> filtered_;
};

}  // namespace

std::vector<Voxel> some_voxels(const Box& box, Index most) {
  const Shape shape = shape_of(box);
  const Index count = count_of(shape);
  std::mt19937_64 random(count);
  std::vector<Voxel> voxels;
  for (Index i = 0; i < std::min(count, most); ++i) {
    const Index at = count <= most || i == 0 ? i : i == 1 ? count - 1 : Index(random() % count);
    voxels.push_back({box[0].begin + at / shape[2] / shape[1], box[1].begin + at / shape[2] % shape[1],
                      box[2].begin + at % shape[2]});
  }
  return voxels;
}

std::vector<double> oracle_voxels(const Fdk& plan, View3<const float> line_integrals,
                                  const std::vector<Voxel>& voxels) {
  const std::vector<double> impulse = impulse_response(plan);
  std::vector<double> values(voxels.size());
  for (Index view = 0; view < plan.views(); ++view) {
    FilteredView filtered(plan, impulse, line_integrals, view);
    const ViewMatrix& matrix = plan.matrices[view];
    for (std::size_t i = 0; i < voxels.size(); ++i) {
      const auto of = [&](const ViewMatrix::Row& row) {
        return apply(row, double(voxels[i].slice), double(voxels[i].y), double(voxels[i].x));
      };
      const double w = of(matrix.w);
      if (w >= least_w) values[i] += filtered.at(of(matrix.column) / w, of(matrix.row) / w) / (w * w);
    }
  }
  return values;
}

}  // namespace raymill::test
