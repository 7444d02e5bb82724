// Makes slabs of noise, back-projects them on a device, and measures the result.
#pragma once

#include <memory>
#include <vector>

#include "parallel/kernels.hpp"
#include "support/oracle.hpp"

namespace raymill::test {

inline constexpr double standard_tolerance = 1e-3;
inline constexpr double high_tolerance = 2e-5;

struct Volume {
  Shape shape;
  std::vector<float> values;

  [[nodiscard]] View3<const float> view() const { return {values.data(), shape[0], shape[1], shape[2]}; }
  [[nodiscard]] std::vector<double> frame(Index frame) const;
};

/// Half a turn in equal steps, with unequal weights and an axis a little off the middle.
ParallelSetup setup_of(Index columns, Index views);

/// Line integrals (view, slice, column) from -1 to 1, with slice s times `scales[s % scales.size()]`.
Volume noise_for(const ParallelSetup& setup, Index slices, unsigned seed, const std::vector<float>& scales = {1});

std::vector<Index> depths_on(const Device& device, const ParallelSetup& setup);
Index bytes_on(const Device& device, const ParallelSetup& setup, Index depth);

/// A back-projector with its workspace. It reads and writes `Framed` arrays.
class SlabRunner {
 public:
  /// A depth that the device does not offer becomes the greatest that it does.
  SlabRunner(Device& device, const ParallelSetup& setup, Index depth);

  /// Any number of slices, a slab at a time.
  Volume reconstruct(const Volume& line_integrals);

 private:
  Device* device_;
  Index size_;
  Index depth_;
  Layout layout_;
  std::unique_ptr<Backprojector> backprojector_;
  Workspace workspace_;
};

/// The oracle's values for a sample of one slice's pixels.
class Expected {
 public:
  Expected(const ParallelSetup& setup, const Volume& line_integrals, Index slice);

  /// Relative RMS. NaN if any pixel of the slice is not finite.
  [[nodiscard]] double error_of(const Volume& slices) const;

 private:
  Index slice_;
  std::vector<Pixel> pixels_;
  std::vector<double> values_;
};

/// Compares the chosen slices with the oracle, for both methods and precisions. With none chosen it compares all.
/// A GPU's slices are also compared with the CPU's in every pixel.
void expect_matches_oracle(Device& device, ParallelSetup setup, Index depth, const Volume& line_integrals,
                           std::vector<Index> chosen = {});

/// The greatest relative RMS difference of any slice.
double worst_difference(const Volume& found, const Volume& expected);

}  // namespace raymill::test
