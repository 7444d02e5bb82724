#include "simulate/parallel_scene.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/detector.hpp"

namespace raymill {
namespace {

// Rows are centred on the richest level for as long as the lowest stays above this one, inside the skull.
constexpr double lowest_y = -0.85;

}  // namespace

ParallelScene::ParallelScene(const ParallelSimulation& job)
    : columns_(job.columns),
      center_(center_on_detector(job.center, job.columns)),
      pixel_(1 / std::min(center_ + 0.5, columns_ - 0.5 - center_)) {
  const double half_height = pixel_ * (job.rows - 1) / 2;
  first_y_ = std::clamp(lowest_y + half_height, Phantom::richest_y, 0.0) - half_height;
}

double ParallelScene::skull_attenuation() const { return Phantom::attenuation * pixel_; }

// A slice's rows run down, against z, so a point lands at column = center + x cos + z sin.
void ParallelScene::project(double degrees, Index row, std::span<float> sums) const {
  const double cos = std::cos(degrees * std::numbers::pi / 180);
  const double sin = std::sin(degrees * std::numbers::pi / 180);
  const Vector3 step{pixel_ * cos, 0, pixel_ * sin};
  const Vector3 first{-center_ * step.x, first_y_ + row * pixel_, -center_ * step.z};
  phantom_.line_integrals({first, {-sin, 0, cos}}, step, sums);
  for (float& sum : sums) sum *= static_cast<float>(Phantom::attenuation);
}

std::vector<float> ParallelScene::slice(Index row) const {
  constexpr Index samples = 3;  // Along each side of a voxel.
  const auto position = [&](Index sample) { return pixel_ * ((sample + 0.5) / samples - columns_ / 2.0); };
  std::vector<float> voxels(columns_ * columns_);
  for (Index down = 0; down < columns_ * samples; ++down) {
    for (Index right = 0; right < columns_ * samples; ++right) {
      const double value = phantom_.value_at({position(right), first_y_ + row * pixel_, -position(down)});
      voxels[down / samples * columns_ + right / samples] += value * skull_attenuation() / (samples * samples);
    }
  }
  return voxels;
}

}  // namespace raymill
