#include "simulate/frame_scene.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace raymill {
namespace {

constexpr double spacing = 1.5;  // Of an octave's grid, in sigmas.
constexpr int taps = 8;          // Grid points within 6 sigmas.
constexpr double widest_sigma = 16;
constexpr double spot_sigma = 1.2;

struct Neighbours {
  Index first = 0;
  std::array<float, taps> weights{};
};

Neighbours neighbours_of(double place, double sigma) {
  const double at = place / (spacing * sigma);
  Neighbours near{Index(at)};
  for (int t = 0; t < taps; ++t) {
    const double distance = spacing * (at - double(near.first) + taps / 2 - 1 - t);
    near.weights[t] = float(std::exp(-distance * distance / 2));
  }
  return near;
}

}  // namespace

MovingScene::MovingScene(const FrameSimulation& job, std::mt19937_64& random)
    : scene_(job.scene), margin_(job.max_shift + 1) {
  std::uniform_real_distribution<double> uniform;
  if (scene_ == FrameScene::disc)
    blobs_.push_back({double(job.rows) / 2 + uniform(random), double(job.columns) / 2 + uniform(random)});
  for (Index spot = 0; scene_ == FrameScene::spots && spot < 4 + job.rows * job.columns / 1000; ++spot) {
    blobs_.push_back(
        {uniform(random) * double(job.rows), uniform(random) * double(job.columns), 0.3 + uniform(random)});
  }
  if (!blobs_.empty()) return;
  // Equal contrast in each octave is a 1/f spectrum.
  std::normal_distribution<float> height(0, 0.09F);
  for (int sigma = scene_ == FrameScene::smooth ? 4 : 1; sigma <= widest_sigma; sigma *= 2) {
    const auto points = [&](Index length) {
      return Index((double(length) + 2 * margin_) / (spacing * sigma)) + taps + 1;
    };
    Octave octave{double(sigma), points(job.columns), std::vector<float>(points(job.rows) * points(job.columns))};
    std::ranges::generate(octave.heights, [&] { return height(random); });
    octaves_.push_back(std::move(octave));
  }
}

void MovingScene::add_octave(const Octave& octave, double dy, double dx, View3<float> image) const {
  const Index grid_rows = std::ssize(octave.heights) / octave.columns;
  std::vector<float> lines(grid_rows * image.columns);
  for (Index x = 0; x < image.columns; ++x) {
    const Neighbours near = neighbours_of(double(x) - dx + margin_, octave.sigma);
    for (Index row = 0; row < grid_rows; ++row) {
      const float* heights = &octave.heights[row * octave.columns + near.first];
      lines[row * image.columns + x] = std::inner_product(near.weights.begin(), near.weights.end(), heights, 0.F);
    }
  }
  for (Index y = 0; y < image.rows; ++y) {
    const Neighbours near = neighbours_of(double(y) - dy + margin_, octave.sigma);
    for (int t = 0; t < taps; ++t) {
      const float* line = &lines[(near.first + t) * image.columns];
      for (Index x = 0; x < image.columns; ++x) image(0, y, x) += near.weights[t] * line[x];
    }
  }
}

void MovingScene::draw(double dy, double dx, View3<float> image) const {
  std::fill_n(image.data, image.rows * image.columns, blobs_.empty() ? 1 : 0.01F);
  for (const Octave& octave : octaves_) add_octave(octave, dy, dx, image);
  const double radius = scene_ == FrameScene::disc ? double(std::min(image.rows, image.columns)) * 60 / 256 : 0;
  const auto reach = [&](double centre, Index length) {
    return intersect(Range{Index(centre - radius - 8), Index(centre + radius + 9)}, {0, length});
  };
  for (const Blob& blob : blobs_) {
    const Range rows = reach(blob.y + dy, image.rows);
    const Range columns = reach(blob.x + dx, image.columns);
    for (Index y = rows.begin; y < rows.end; ++y) {
      for (Index x = columns.begin; x < columns.end; ++x) {
        const double r = std::hypot(double(y) - blob.y - dy, double(x) - blob.x - dx);
        image(0, y, x) += float(radius > 0 ? std::erfc((r - radius) / M_SQRT2) / 2
                                           : blob.height * std::exp(-r * r / (2 * spot_sigma * spot_sigma)));
      }
    }
  }
}

}  // namespace raymill
