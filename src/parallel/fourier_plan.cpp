#include "parallel/fourier_plan.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "core/remembered.hpp"
#include "filter/response.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

Gridding gridding_for(const ParallelPlan& plan) {
  // On noise these leave errors of 4e-4 and 2e-6.
  const bool high = plan.precision == Precision::high;
  const double least_stretch = high ? 1.5 : 1.25;
  const double width = high ? 8 : 6;
  const Index grid = fast_fft_length(std::max<Index>(32, Index(std::ceil(least_stretch * double(plan.size)))), 16);
  const double stretch = std::min(2.0, double(grid) / double(plan.size));
  return {.grid = int(grid),
          .samples = plan.row.padded / 2,
          .rays = int(plan.views()),
          .buckets = int(std::clamp<Index>(4 * plan.views(), 64, 1 << 16)),
          .half_width = float(width / 2),
          .beta = float(0.97 * pi * width * (1 - 0.5 / stretch))};
}

/// The inverse of the spreading kernel's transform at each pixel.
std::vector<float> unspread_for(const Gridding& gridding, Index size) {
  constexpr int nodes = 48;  // The kernel vanishes at its ends, so the midpoint rule converges quickly.
  const double step = double(gridding.half_width) / nodes;
  std::vector<double> transform(size / 2 + 1);
  for (int node = 0; node < nodes; ++node) {
    const double distance = (node + 0.5) * step;
    const std::complex<double> rotation = std::polar(1.0, 2 * pi * distance / gridding.grid);
    std::complex<double> term = 2 * step * spread_at(gridding, float(distance));
    for (double& value : transform) {
      value += term.real();
      term *= rotation;
    }
  }
  std::vector<float> unspread(size);
  for (Index pixel = 0; pixel < size; ++pixel) unspread[pixel] = float(1 / transform[std::abs(pixel - size / 2)]);
  return unspread;
}

double fraction_of(double value) { return value - std::floor(value); }

/// The tables that the centre does not change.
struct Rays {
  std::vector<Ray> sorted;
  std::vector<int> first_in_bucket;
  std::vector<double> diagonals;  ///< How far each view moves a step of one pixel along x and y together.
};

Rays rays_for(const Gridding& gridding, const std::vector<double>& angles) {
  const double step = double(gridding.grid) / (2 * gridding.samples);
  Rays rays{.first_in_bucket = std::vector<int>(gridding.buckets + 1)};
  std::vector<double> direction;
  for (int view = 0; view < gridding.rays; ++view) {
    const double cos = std::cos(angles[view]);
    const double sin = std::sin(angles[view]);
    const double x = step * cos;
    const double y = -step * sin;
    rays.sorted.push_back({float(x), float(x - float(x)), float(y), float(y - float(y)), view});
    rays.diagonals.push_back(cos - sin);
    direction.push_back(fraction_of(-angles[view] / pi));
    ++rays.first_in_bucket[std::min(int(direction.back() * gridding.buckets), gridding.buckets - 1) + 1];
  }
  std::ranges::stable_sort(rays.sorted, {}, [&](const Ray& ray) { return direction[ray.view]; });
  std::partial_sum(rays.first_in_bucket.begin(), rays.first_in_bucket.end(), rays.first_in_bucket.begin());
  return rays;
}

}  // namespace

FourierPlan::FourierPlan(const ParallelPlan& plan)
    : gridding(gridding_for(plan)), factors(gridding.rays), unspread(remembered<unspread_for>(gridding, plan.size)) {
  const Rays& tables = remembered<rays_for>(gridding, plan.angles);
  rays = tables.sorted;
  first_in_bucket = tables.first_in_bucket;
  const double half_pixel = plan.size % 2 == 0 ? 0.5 : 0;  // From the slice's centre to the pixel at the grid's origin.
  for (int view = 0; view < gridding.rays; ++view) {
    const double turn = fraction_of((plan.center_of(view) + half_pixel * tables.diagonals[view]) / plan.row.padded);
    factors[view] = {std::uint64_t(turn * 0x1p63) << 1U, float(plan.weights[view])};
  }
}

}  // namespace raymill
