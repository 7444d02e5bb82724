// Recovers a square from its projections by conjugate gradients (CGLS), and prints the relative error.
#include <raymill/projector.hpp>

#include <cmath>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

using Values = std::vector<float>;

Values zeros(const raymill::Shape& shape) { return Values(shape[0] * shape[1] * shape[2]); }
double energy(const Values& values) { return std::inner_product(values.begin(), values.end(), values.begin(), 0.0); }

/// sum = a + scale * b
void add(Values& sum, const Values& a, double scale, const Values& b) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = float(a[i] + scale * b[i]);
}

}  // namespace

int main() {
  constexpr int side = 64;
  const raymill::Shape views{120, 1, side};
  raymill::ReconJob job;
  job.scan.angles = raymill::AngleSpan{0, 180};
  const raymill::Engine engine;
  const raymill::Projector projector(engine, views, job);
  const raymill::Shape slices = projector.volume_shape();

  Values truth = zeros(slices);
  for (int y = 16; y < 40; ++y) {
    for (int x = 24; x < 48; ++x) truth[y * side + x] = 1;
  }
  Values residual = zeros(views);
  projector.forward({.data = truth.data(), .shape = slices}, {.data = residual.data(), .shape = views});

  Values volume = zeros(slices);
  Values gradient = zeros(slices);
  Values direction = zeros(slices);
  Values projected = zeros(views);
  double previous = 1;
  for (int iteration = 0; iteration < 100; ++iteration) {
    projector.back({.data = residual.data(), .shape = views}, {.data = gradient.data(), .shape = slices});
    const double present = energy(gradient);
    add(direction, gradient, present / previous, direction);
    projector.forward({.data = direction.data(), .shape = slices}, {.data = projected.data(), .shape = views});
    const double step = present / energy(projected);
    add(volume, volume, step, direction);
    add(residual, residual, -step, projected);
    previous = present;
  }

  add(volume, volume, -1, truth);
  std::cout << std::sqrt(energy(volume) / energy(truth)) << '\n';
}
