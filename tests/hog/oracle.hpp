// OpenCV's descriptor in plain float64, a pixel at a time, and images and model files for tests and benchmarks.
#pragma once

#include <string>
#include <vector>

#include "raymill/hog.hpp"

namespace raymill::test {

struct Pixels {
  Index width = 0;
  Index height = 0;
  Index channels = 1;
  std::vector<std::uint8_t> values = std::vector<std::uint8_t>(width * height * channels);

  [[nodiscard]] ImageView view() const { return {values.data(), width, height, channels}; }
  [[nodiscard]] int at(Index x, Index y, Index channel) const { return values[(y * width + x) * channels + channel]; }
};

/// Waves, noise and flat parts.
Pixels textured(Index width, Index height, Index channels, unsigned seed);
Pixels resized(const Pixels& image, PixelSize size);

/// The window at (`x`, `y`) of an image that is mirrored beyond its edges. `setup` is complete.
std::vector<double> window_descriptor(const Pixels& image, Index x, Index y, const HogOptions& setup);
std::vector<double> region_descriptor(const Pixels& image, const ImageRegion& region, const HogOptions& setup);

/// Every pair is compared.
std::vector<Detection> grouped(const std::vector<Detection>& hits, Index threshold);

using Vectors = std::vector<std::vector<double>>;

/// From -`size` to `size`, or from 0, in steps that float32 holds.
Vectors random_vectors(Index count, Index length, double size, bool positive);

/// An OpenCV regression model: the sum of (-1)^k times each vector's kernel, less 0.25.
std::string model_text(const Vectors& vectors, const std::string& kernel = "type: LINEAR",
                       const std::string& more_keys = "");

}  // namespace raymill::test
