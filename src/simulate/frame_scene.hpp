// Scenes that are sums of smooth functions, and so can be drawn exactly under any shift.
#pragma once

#include <random>

#include "core/view.hpp"
#include "raymill/registration.hpp"

namespace raymill {

class MovingScene {
 public:
  MovingScene(const FrameSimulation& job, std::mt19937_64& random);

  /// Values around 1 where the scene is lit.
  void draw(double dy, double dx, View3<float> image) const;

 private:
  /// Gaussians of random height on a square grid.
  struct Octave {
    double sigma = 1;
    Index columns = 0;
    std::vector<float> heights;
  };

  /// A Gaussian spot, or the disc.
  struct Blob {
    double y = 0;
    double x = 0;
    double height = 1;
  };

  void add_octave(const Octave& octave, double dy, double dx, View3<float> image) const;

  FrameScene scene_;
  double margin_;
  std::vector<Octave> octaves_;
  std::vector<Blob> blobs_;
};

}  // namespace raymill
