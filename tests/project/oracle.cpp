#include "oracle.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

namespace raymill::test {
namespace {

using Triple = std::array<double, 3>;

/// In slices, rows and columns of the volume, by Cramer's rule.
Triple in_voxels(const Grid& grid, const Vector3& v) {
  const auto& [i, j, k] = grid.steps;
  const double whole = dot(i, cross(j, k));
  return {dot(i, cross(v, k)) / whole, dot(i, cross(j, v)) / whole, dot(v, cross(j, k)) / whole};
}

struct Ray {
  Triple point;
  Triple heading;

  [[nodiscard]] Triple crossing(int axis, double plane) const {
    const double travel = (plane - point[axis]) / heading[axis];
    return {point[0] + travel * heading[0], point[1] + travel * heading[1], point[2] + travel * heading[2]};
  }
};

class ExactView {
 public:
  ExactView(const project::Setup& setup, const ConeView& view) : setup_(setup), view_(view) {
    planes_ = std::ranges::min({0, 1, 2}, {}, [&](int axis) { return worst_slope(axis) * (1 + axis * 1e-6); });
    across_ = (planes_ + 1) % 3;
    up_ = (planes_ + 2) % 3;
    const double column = double(setup.columns - 1) / 2;
    const double row = double(setup.rows - 1) / 2;
    const auto area = [&](int a, int b) { return step(a, column, row, 1, 0, 0) * step(b, column, row, 0, 1, 0); };
    if (area(up_, across_) > area(across_, up_)) std::swap(across_, up_);
    if (is_thin()) std::swap(across_, up_);
  }

  /// Calls `visit(voxel, weight)`.
  template <class Visitor>
  void trace(double column, double row, const Visitor& visit) const {
    const Shape shape = setup_.grid.shape();
    const Shape strides = dense_strides(shape);
    const Vector3 heading = direction(column, row);
    const double per_plane = length(heading) / std::abs(in_voxels(setup_.grid, heading)[planes_]);
    const Ray middle = ray_of(column, row);
    // At both ends of the pixel, in its strip and just beside that. A thin detector's strips are its rows.
    const auto ends_at = [&](double aside) {
      return is_thin() ? std::array{ray_of(column - 0.5, row + aside), ray_of(column + 0.5, row + aside)}
                       : std::array{ray_of(column + aside, row - 0.5), ray_of(column + aside, row + 0.5)};
    };
    const std::array ends{ends_at(0), ends_at(small), ends_at(-small)};
    for (Index plane = 0; plane < shape[planes_]; ++plane) {
      const auto point = [&](const Ray& ray) { return ray.crossing(planes_, double(plane)); };
      const Triple first = point(ends[0][0]);
      const Triple last = point(ends[0][1]);
      const double middle_height = point(middle)[up_];
      // How far along the pixel a height is seen. Perspective keeps cross-ratios.
      const auto place_at = [&](double height) {
        const double before = (height - first[up_]) * (last[up_] - middle_height);
        return before / (before + (last[up_] - height) * (middle_height - first[up_]));
      };
      // Where the straight line through two of a strip's rays reaches a height.
      const auto across_at = [&](int strip, Index height) {
        const Triple one = point(ends[strip][0]);
        const Triple other = point(ends[strip][1]);
        return one[across_] + (other[across_] - one[across_]) * (double(height) - one[up_]) / (other[up_] - one[up_]);
      };
      const auto [low, high] = std::minmax({first[up_], last[up_]});
      for_each_voxel(low, high, shape[up_], [&](Index b, double from, double to) {
        const double upwards = std::abs(place_at(to) - place_at(from));
        const Index line = plane * strides[planes_] + b * strides[up_];
        if (setup_.rows == 1 && is_thin()) return visit(line, per_plane * upwards);
        const double place = across_at(0, b);
        const double width = std::abs(across_at(1, b) - across_at(2, b)) / (2 * small);
        for_each_voxel(place - width / 2, place + width / 2, shape[across_], [&](Index a, double left, double right) {
          visit(line + a * strides[across_], per_plane * upwards * (right - left) / width);
        });
      });
    }
  }

 private:
  static constexpr double small = 1e-3;

  [[nodiscard]] bool is_thin() const { return !setup_.level && std::min(setup_.rows, setup_.grid.shape()[0]) < 16; }

  /// Calls `visit(voxel, from, to)` with each voxel's part of an interval.
  template <class Visitor>
  static void for_each_voxel(double low, double high, Index voxels, const Visitor& visit) {
    for (Index voxel = std::max<Index>(std::lround(low), 0); voxel < voxels && double(voxel) - 0.5 < high; ++voxel)
      visit(voxel, std::max(low, double(voxel) - 0.5), std::min(high, double(voxel) + 0.5));
  }

  [[nodiscard]] Vector3 direction(double column, double row) const {
    return setup_.geometry.parallel ? cross(view_.column_step, view_.row_step)
                                    : view_.pixel(column, row) - view_.source;
  }

  [[nodiscard]] Ray ray_of(double column, double row) const {
    return {in_voxels(setup_.grid, view_.pixel(column, row) - setup_.grid.origin),
            in_voxels(setup_.grid, direction(column, row))};
  }

  /// How fast the crossing moves along an axis with a step on the detector.
  [[nodiscard]] double step(int axis, double column, double row, double columns, double rows, double plane) const {
    return std::abs(ray_of(column + small * columns, row + small * rows).crossing(planes_, plane)[axis] -
                    ray_of(column - small * columns, row - small * rows).crossing(planes_, plane)[axis]) /
           (2 * small);
  }

  [[nodiscard]] double worst_slope(int axis) const {
    double worst = 0;
    const Triple first = in_voxels(setup_.grid, direction(0, 0));
    for (const Index column : {Index{0}, setup_.columns - 1}) {
      for (const Index row : {Index{0}, setup_.rows - 1}) {
        const Triple heading = in_voxels(setup_.grid, direction(double(column), double(row)));
        if (heading[axis] * first[axis] <= 0) return INFINITY;
        for (const int other : {axis + 1, axis + 2})
          worst = std::max(worst, std::abs(heading[other % 3] / heading[axis]));
      }
    }
    return worst;
  }

  const project::Setup& setup_;
  const ConeView& view_;
  int planes_ = 0;
  int across_ = 0;
  int up_ = 0;
};

/// Calls `visit(pixel, voxel, weight)`.
template <class Visitor>
void for_each_weight(const project::Setup& setup, const Visitor& visit) {
  Index pixel = 0;
  for (const ConeView& placed : setup.geometry.views) {
    const ExactView view(setup, placed);
    for (Index row = 0; row < setup.rows; ++row) {
      for (Index column = 0; column < setup.columns; ++column, ++pixel)
        view.trace(double(column), double(row), [&](Index voxel, double weight) { visit(pixel, voxel, weight); });
    }
  }
}

}  // namespace

std::vector<double> exact_forward(const project::Setup& setup, std::span<const float> volume) {
  std::vector<double> sums(setup.geometry.views.size() * setup.rows * setup.columns);
  for_each_weight(setup, [&](Index pixel, Index voxel, double weight) { sums[pixel] += weight * volume[voxel]; });
  return sums;
}

std::vector<double> exact_back(const project::Setup& setup, std::span<const float> projections) {
  std::vector<double> sums(count_of(setup.grid.shape()));
  for_each_weight(setup, [&](Index pixel, Index voxel, double weight) { sums[voxel] += weight * projections[pixel]; });
  return sums;
}

std::vector<float> noise(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count_of(shape));
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  return values;
}

double inner_product(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::multiplies<double>());
}

double relative_error(std::span<const float> found, std::span<const double> expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(found[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(error / size);
}

double relative_error(std::span<const float> found, std::span<const float> expected) {
  return relative_error(found, std::vector<double>(expected.begin(), expected.end()));
}

std::vector<float> Blob::on(const Grid& grid) const {
  const std::vector<double> values = tabulate(grid.shape(), [&](Index slice, double y, double x) {
    return std::exp(-std::pow(length(grid.voxel(x, double(slice), y) - middle) / sigma, 2) / 2);
  });
  return {values.begin(), values.end()};
}

double Blob::integral(const Vector3& point, const Vector3& direction) const {
  const double miss = length(cross(middle - point, normalised(direction)));
  return sigma * std::sqrt(2 * std::numbers::pi) * std::exp(-std::pow(miss / sigma, 2) / 2);
}

std::vector<double> tabulate(const Shape& shape, const std::function<double(Index, double, double)>& value) {
  std::vector<double> values(count_of(shape));
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = value(i / (shape[1] * shape[2]), double(i / shape[2] % shape[1]), double(i % shape[2]));
  return values;
}

}  // namespace raymill::test
