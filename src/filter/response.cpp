#include "filter/response.hpp"

#include <cmath>
#include <numbers>

#include "core/box.hpp"
#include "device/cpu/fft.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

/// `frequency` is 1 at the Nyquist limit.
double window(Filter filter, double frequency) {
  switch (filter) {
    case Filter::shepp_logan:
      return sinc(frequency / 2);
    case Filter::cosine:
      return std::cos(pi * frequency / 2);
    case Filter::hann:
      return (1 + std::cos(pi * frequency)) / 2;
    case Filter::hamming:
      return 0.54 + 0.46 * std::cos(pi * frequency);
    case Filter::parzen:
      // Parzen's own window. It is flat at zero frequency, so it keeps the mean, which (1 - f)^3 does not.
      return frequency < 0.5 ? 1 - 6 * frequency * frequency * (1 - frequency) : 2 * std::pow(1 - frequency, 3);
    case Filter::ramp:
    case Filter::none:
      break;
  }
  return 1;
}

}  // namespace

double sinc(double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }

Index fast_fft_length(Index length, Index step, Index largest_prime) {
  for (Index candidate = round_up(std::max<Index>(length, 1), step);; candidate += step) {
    Index rest = candidate;
    for (Index factor = 2; factor <= largest_prime; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return candidate;
  }
}

std::vector<double> filter_response(Index padded, Filter filter) {
  if (filter == Filter::none) return std::vector<double>(padded / 2 + 1, 1);

  // Built in space (Kak and Slaney, chapter 3): sampling |f| instead loses a few percent of the mean.
  std::vector<double> kernel(padded);
  kernel[0] = 0.25;
  for (Index n = 1; n <= padded / 2; n += 2) kernel[n] = kernel[padded - n] = -1 / std::pow(pi * double(n), 2);

  std::vector<double> response;
  for (const auto& gain : cpu::real_spectrum(kernel)) {
    response.push_back(gain.real() * window(filter, 2 * double(response.size()) / double(padded)));
  }
  return response;
}

}  // namespace raymill
