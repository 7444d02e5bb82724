// The inner loops of the Fourier method: from the spectra of rows to samples, and from samples to the grid.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "parallel/cpu/grid.hpp"
#include "parallel/fourier_formulas.hpp"

namespace raymill::cpu {

/// Frequencies are stored and spread in runs of this many, which divides `Gridding::samples`.
inline constexpr Index run_length = 16;

/// A view's ray, turned about if need be so that x >= 0. Its samples are then the conjugates.
struct HalfRay {
  double x;
  double y;
  ViewFactor factor;
  bool turned;
};

/// `Gridding::spread` at each cell that a sample touches, as polynomials in the sample's place between two cells.
struct KernelPolynomials {
  explicit KernelPolynomials(const Gridding& gridding);

  /// Enough to stay well below the gridding's own error.
  static constexpr int terms_for(int taps) { return taps + 2; }

  int taps;
  /// By tap, highest power first. The argument goes from -1 to 1 as the sample moves up by one cell.
  std::array<std::array<float, widest_kernel + 2>, widest_kernel> coefficients{};
};

/// The cells of a column that spreading one sample rewrites: the kernel's taps, widened to whole vectors.
constexpr Index column_cells(Index depth, Index taps, Index lanes) {
  const Index vector_cells = std::max<Index>(1, lanes / (2 * depth));
  return round_up(taps + vector_cells - 1, vector_cells);
}

/// Multiplies a batch's spectra (see `RowBatches`) by the response and by the factors of its views. Run r goes to
/// `samples` + r * `run_stride`.
void make_samples(const float* spectra, std::span<const float> response, std::span<const HalfRay> rays, int depth,
                  float* samples, Index run_stride);

/// Adds one run of each ray to the grid. `samples` holds that run of each batch in turn.
void spread_run(const float* samples, Index run, std::span<const HalfRay> rays, const KernelPolynomials& kernel,
                const HalfGrid& grid);

}  // namespace raymill::cpu
