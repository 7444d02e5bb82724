// The distance-driven model in float64, a weight at a time and with no regard for speed.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "project/plan.hpp"

namespace raymill::test {

std::vector<double> exact_forward(const project::Setup& setup, std::span<const float> volume);
std::vector<double> exact_back(const project::Setup& setup, std::span<const float> projections);

/// With zero mean.
std::vector<float> noise(const Shape& shape, unsigned seed = 1);
double inner_product(std::span<const float> a, std::span<const float> b);

/// The root of the squared error over that of `expected`.
double relative_error(std::span<const float> found, std::span<const double> expected);
double relative_error(std::span<const float> found, std::span<const float> expected);

/// A Gaussian, whose line integrals are known.
struct Blob {
  Vector3 middle;
  double sigma;

  [[nodiscard]] std::vector<float> on(const Grid& grid) const;
  [[nodiscard]] double integral(const Vector3& point, const Vector3& direction) const;
};

/// `value(view, row, column)` throughout a shape.
std::vector<double> tabulate(const Shape& shape, const std::function<double(Index, double, double)>& value);

}  // namespace raymill::test
