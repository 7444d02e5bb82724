#include "parallel/fourier_plan.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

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

}  // namespace

FourierPlan::FourierPlan(const ParallelPlan& plan)
    : gridding(gridding_for(plan)), first_in_bucket(gridding.buckets + 1), unspread(unspread_for(gridding, plan.size)) {
  const double step = double(gridding.grid) / plan.row.padded;
  const double half_pixel = plan.size % 2 == 0 ? 0.5 : 0;  // From the slice's centre to the pixel at the grid's origin.
  std::vector<double> direction;
  for (int view = 0; view < gridding.rays; ++view) {
    const double cos = std::cos(plan.angles[view]);
    const double sin = std::sin(plan.angles[view]);
    const double x = step * cos;
    const double y = -step * sin;
    rays.push_back({float(x), float(x - float(x)), float(y), float(y - float(y)), view});
    direction.push_back(fraction_of(-plan.angles[view] / pi));
    ++first_in_bucket[std::min(int(direction.back() * gridding.buckets), gridding.buckets - 1) + 1];

    const double turn = fraction_of((plan.center_of(view) + half_pixel * (cos - sin)) / plan.row.padded);
    factors.push_back({std::uint64_t(std::ldexp(turn, 63)) << 1U, float(plan.weights[view])});
  }
  std::ranges::stable_sort(rays, {}, [&](const Ray& ray) { return direction[ray.view]; });
  std::partial_sum(first_in_bucket.begin(), first_in_bucket.end(), first_in_bucket.begin());
}

}  // namespace raymill
