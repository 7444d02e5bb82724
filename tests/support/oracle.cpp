#include "support/oracle.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <random>

namespace raymill::test {
namespace {

using std::numbers::pi;
using Complex = std::complex<double>;

/// The sum over n of terms[n] exp(2 pi i n t / period), for each t in `places`.
template <class Term>
std::vector<Complex> series(const std::vector<Term>& terms, const std::vector<double>& places, Index period) {
  std::vector<Complex> rotations;
  rotations.reserve(places.size());
  for (const double place : places) rotations.push_back(std::polar(1.0, 2 * pi * place / double(period)));
  std::vector<Complex> sums(places.size());
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] * rotations[i] + *term;
  }
  return sums;
}

/// Frequencies 0 to n / 2.
std::vector<Complex> transform_of(const std::vector<double>& values) {
  std::vector<double> places;
  for (Index k = 0; k <= std::ssize(values) / 2; ++k) places.push_back(-double(k));
  return series(values, places, std::ssize(values));
}

double sinc_of(double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }

/// `nu` is 1 at the Nyquist limit.
double window_of(Filter filter, double nu) {
  if (filter == Filter::shepp_logan) return sinc_of(nu / 2);
  if (filter == Filter::cosine) return std::cos(pi * nu / 2);
  if (filter == Filter::hann) return 0.5 + 0.5 * std::cos(pi * nu);
  if (filter == Filter::hamming) return 0.54 + 0.46 * std::cos(pi * nu);
  if (filter == Filter::parzen) return nu <= 0.5 ? 1 - 6 * nu * nu + 6 * nu * nu * nu : 2 * std::pow(1 - nu, 3);
  return 1;
}

/// What turns a row's transform at frequencies 0 to `padded` / 2 into terms whose series has q as its real part.
std::vector<double> gains_of(const ParallelSetup& setup, Index padded) {
  std::vector<double> ramp(padded);
  for (Index bin = 0; bin < padded; ++bin) {
    const Index distance = std::min(bin, padded - bin);
    if (distance == 0) ramp[bin] = 0.25;
    if (distance % 2 == 1) ramp[bin] = -1 / std::pow(pi * double(distance), 2);
  }
  const std::vector<Complex> spectrum = transform_of(ramp);
  std::vector<double> gains;
  for (Index k = 0; k <= padded / 2; ++k) {
    const double frequency = double(k) / double(padded);
    const bool nyquist = 2 * k == padded;
    const double ramp_gain = setup.filter == Filter::none ? 1 : spectrum[k].real();
    double gain = ramp_gain * window_of(setup.filter, 2 * frequency) / double(padded);
    if (k != 0 && !nyquist) gain *= 2;  // For frequency -k.
    if (setup.method == Method::fourier) gain *= nyquist ? 0 : std::pow(sinc_of(frequency / setup.oversample), 2);
    gains.push_back(gain);
  }
  return gains;
}

std::vector<double> padded_row(const ParallelSetup& setup, Index padded, const float* row) {
  std::vector<double> bins(row, row + setup.columns);
  const bool edge = setup.padding == Padding::edge;
  bins.resize(setup.columns + (padded - setup.columns) / 2, edge ? row[setup.columns - 1] : 0);
  bins.resize(padded, edge ? row[0] : 0);
  return bins;
}

/// The filtered row at each of the detector positions `us`, as the real parts.
std::vector<Complex> filtered_at(const ParallelSetup& setup, Index padded, const std::vector<Complex>& terms,
                                 const std::vector<double>& us) {
  if (setup.method == Method::fourier) return series(terms, us, padded);
  std::vector<double> neighbours;
  for (const double u : us) {
    neighbours.push_back(std::floor(u * setup.oversample) / setup.oversample);
    neighbours.push_back(neighbours.back() + 1.0 / setup.oversample);
  }
  const std::vector<Complex> q = series(terms, neighbours, padded);
  std::vector<Complex> values;
  for (std::size_t i = 0; i < us.size(); ++i) {
    const double fraction = (us[i] - neighbours[2 * i]) * setup.oversample;
    values.push_back((1 - fraction) * q[2 * i] + fraction * q[2 * i + 1]);
  }
  return values;
}

}  // namespace

std::vector<Pixel> some_pixels(Index size, Index most) {
  std::vector<Pixel> pixels;
  if (size * size <= most) {
    for (Index i = 0; i < size * size; ++i) pixels.push_back({i / size, i % size});
    return pixels;
  }
  pixels = {{size - 1, size - 1}, {size / 2, size / 2}};
  std::mt19937_64 random(size);
  while (std::ssize(pixels) < most) pixels.push_back({Index(random() % size), Index(random() % size)});
  return pixels;
}

std::vector<double> oracle_pixels(const ParallelSetup& setup, Index padded, View3<const float> line_integrals,
                                  Index slice, const std::vector<Pixel>& pixels) {
  const std::vector<double> gains = gains_of(setup, padded);
  const double middle = double(setup.size - 1) / 2;
  std::vector<double> values(pixels.size());
  for (Index view = 0; view < std::ssize(setup.angles); ++view) {
    std::vector<Complex> terms = transform_of(padded_row(setup, padded, line_integrals.row(view, slice)));
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k] *= gains[k];
    const double cos = std::cos(setup.angles[view]);
    const double sin = std::sin(setup.angles[view]);
    std::vector<double> us;
    us.reserve(pixels.size());
    for (const auto& [y, x] : pixels)
      us.push_back(setup.center_of(view) + (double(x) - middle) * cos - (double(y) - middle) * sin);
    const std::vector<Complex> q = filtered_at(setup, padded, terms, us);
    for (std::size_t i = 0; i < pixels.size(); ++i) values[i] += setup.weights[view] * q[i].real();
  }
  return values;
}

double relative_rms(const std::vector<double>& found, const std::vector<double>& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(found.at(i) - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

}  // namespace raymill::test
