#include "correct/paganin/plan.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <numbers>

#include "device/cpu/fft.hpp"
#include "filter/response.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

double square(double value) { return value * value; }

/// Frequencies are in cycles a pixel.
double gain(const PaganinFilter& filter, double across, double down) {
  const double retrieval = 1 / (1 + square(filter.length_in_columns * across) + square(filter.length_in_rows * down));
  if (filter.unsharp == 0) return retrieval;
  const double blur = std::exp(-2 * square(pi * filter.unsharp_sigma) * (square(across) + square(down)));
  return retrieval * (1 + filter.unsharp * (1 - blur));
}

/// The last tap takes the weight of all beyond it, as if its row went on for ever. Past a detector's edge it does.
std::vector<double> taps_at(const PaganinFilter& filter, double across, Index halo) {
  const auto period = Index(std::bit_ceil(std::uint64_t(4 * filter.reach(filter.length_in_rows))));
  std::vector<double> gains(period);
  for (Index i = 0; i <= period / 2; ++i) {
    gains[i] = gains[(period - i) % period] = gain(filter, across, double(i) / double(period));
  }
  const std::vector<std::complex<double>> kernel = cpu::real_spectrum(gains);
  std::vector<double> taps(halo + 1);
  double remaining = gains[0];
  for (Index distance = 0; distance < halo; ++distance) {
    taps[distance] = kernel[distance].real() / double(period);
    remaining -= (distance == 0 ? 1 : 2) * taps[distance];
  }
  taps[halo] = halo == 0 ? remaining : remaining / 2;
  return taps;
}

}  // namespace

Index PaganinFilter::reach(double length) const {
  // A filter that is still falling at the Nyquist frequency rings on for longer than it takes to decay.
  constexpr double least = 16;
  return Index(std::ceil(std::max(8 * length / (2 * pi), least) + (unsharp == 0 ? 0 : 4 * unsharp_sigma)));
}

PaganinPlan::PaganinPlan(const PaganinFilter& filter, Index detector_rows, Index columns, Domain input)
    : input(input),
      row{int(columns), int(fast_fft_length(columns + 2 * filter.reach(filter.length_in_columns), 32)), Padding::edge},
      halo(std::min(filter.reach(filter.length_in_rows), detector_rows - 1)) {
  std::vector<float> table((halo + 1) * frequencies());
  tbb::parallel_for(Index{0}, frequencies(), [&](Index frequency) {
    const std::vector<double> weights = taps_at(filter, double(frequency) / row.padded, halo);
    for (Index distance = 0; distance <= halo; ++distance) {
      table[distance * frequencies() + frequency] = float(weights[distance] / row.padded);
    }
  });
  taps = std::make_shared<const std::vector<float>>(std::move(table));
}

}  // namespace raymill
