#include "raymill/simulate.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "raymill/error.hpp"
#include "simulate/parallel_scene.hpp"
#include "support/files.hpp"

namespace raymill {
namespace {

Vector3 along(const Vector3& start, const Vector3& step, double count) {
  return {start.x + count * step.x, start.y + count * step.y, start.z + count * step.z};
}

Ray random_ray(std::mt19937& random) {
  std::uniform_real_distribution<double> any(-0.4, 0.4);
  const Vector3 towards{any(random), any(random), any(random)};
  return {{any(random), any(random), any(random)}, along({}, towards, 1 / std::hypot(towards.x, towards.y, towards.z))};
}

TEST(Phantom, LineIntegralsAreSumsOfItsValues) {
  const Phantom phantom;
  std::mt19937 random(1);
  constexpr int steps = 20000;
  constexpr double step = 4.0 / steps;
  for (int trial = 0; trial < 20; ++trial) {
    const Ray ray = random_ray(random);
    double sum = 0;
    for (int i = 0; i < steps; ++i) sum += step * phantom.value_at(along(ray.point, ray.direction, i * step - 2));
    // Each surface crossed costs at most half a step times its density.
    EXPECT_NEAR(phantom.line_integral(ray), sum, 3 * step);
  }
}

TEST(Phantom, ARowOfRaysEqualsEachRayAlone) {
  const Phantom phantom;
  std::mt19937 random(2);
  std::vector<float> sums(301);
  for (int trial = 0; trial < 20; ++trial) {
    const Ray middle = random_ray(random);
    const Vector3 step = along({}, random_ray(random).direction, 0.005);
    phantom.line_integrals({along(middle.point, step, -150), middle.direction}, step, sums);
    for (int i = 0; i < 301; ++i) {
      ASSERT_NEAR(sums[i], phantom.line_integral({along(middle.point, step, i - 150), middle.direction}), 1e-4);
    }
  }
}

TEST(Phantom, AFanOfRaysEqualsEachRayAlone) {
  const Phantom phantom(Densities::rtk);
  std::mt19937 random(3);
  std::vector<float> sums(301);
  for (int trial = 0; trial < 60; ++trial) {
    const Ray middle = random_ray(random);
    // From a near source, some rows run so nearly along the rays that the shadow has no end.
    const Vector3 source = (trial % 2 == 0 ? 1.0 : 20.0) * middle.direction;
    const Vector3 step = 0.005 * random_ray(random).direction;
    phantom.fan_integrals(source, along(middle.point, step, -150), step, sums);
    for (int i = 0; i < 301; ++i) {
      const Vector3 point = along(middle.point, step, i - 150);
      ASSERT_NEAR(sums[i], phantom.line_integral({source, normalised(point - source)}), 1e-4) << trial;
    }
  }
}

// A point lands at u = c + x cos - y sin, so the centre of mass does too.
TEST(ParallelScene, ProjectsItsSliceByTheConvention) {
  constexpr Index side = 256;
  constexpr double center = 120.25;
  const ParallelScene scene({.columns = side, .rows = 3, .center = center});
  const std::vector<float> slice = scene.slice(1);
  for (const double degrees : {0.0, 30.0, 90.0, 200.0}) {
    const double angle = degrees * std::numbers::pi / 180;
    double mass = 0;
    double moment = 0;
    for (Index i = 0; i < side * side; ++i) {
      const auto [row, column] = std::div(i, side);
      mass += slice[i];
      moment += slice[i] * (center + (column - 127.5) * std::cos(angle) - (row - 127.5) * std::sin(angle));
    }
    std::vector<float> sums(side);
    scene.project(degrees, 1, sums);
    double row_mass = 0;
    double row_moment = 0;
    for (Index u = 0; u < side; ++u) {
      row_mass += sums[u];
      row_moment += sums[u] * u;
    }
    EXPECT_NEAR(row_mass / mass, 1, 0.005) << degrees;
    EXPECT_NEAR(row_moment / row_mass, moment / mass, 0.25) << degrees;
  }
}

TEST(Simulate, CancellingOrAThrowingCallbackLeavesNothing) {
  const test::TempFolder folder;
  const ParallelSimulation job{.output = folder / "scan.h5", .columns = 32, .rows = 2, .views = 20};
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(simulate(job, {.stop = stop.get_token()}), Cancelled);
  EXPECT_THROW(simulate(job, {.on_progress = [](const Progress&) { throw std::domain_error("no"); }}),
               std::domain_error);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace raymill
