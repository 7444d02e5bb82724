#include "support/oracle.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <random>

namespace raymill::test {
namespace {

using std::numbers::pi;
using Complex = std::complex<double>;

/// The sum over n of terms[n] exp(i n angle).
template <class Term>
Complex series(const std::vector<Term>& terms, double angle) {
  const Complex rotation = std::polar(1.0, angle);
  Complex sum = 0;
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) sum = sum * rotation + *term;
  return sum;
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
  std::vector<double> gains;
  for (Index k = 0; k <= padded / 2; ++k) {
    const double frequency = double(k) / double(padded);
    const bool nyquist = 2 * k == padded;
    double gain = series(ramp, 2 * pi * frequency).real() * window_of(setup.filter, 2 * frequency) / double(padded);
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

/// The filtered row at detector column `u`.
double filtered_at(const ParallelSetup& setup, Index padded, const std::vector<Complex>& terms, double u) {
  const auto q = [&](double at) { return series(terms, 2 * pi * at / double(padded)).real(); };
  if (setup.method == Method::fourier) return q(u);
  const double below = std::floor(u * setup.oversample);
  const double fraction = u * setup.oversample - below;
  return (1 - fraction) * q(below / setup.oversample) + fraction * q((below + 1) / setup.oversample);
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
    const std::vector<double> row = padded_row(setup, padded, line_integrals.row(view, slice));
    std::vector<Complex> terms;
    for (Index k = 0; k <= padded / 2; ++k) {
      terms.push_back(gains[k] * series(row, -2 * pi * double(k) / double(padded)));
    }
    const double cos = std::cos(setup.angles[view]);
    const double sin = std::sin(setup.angles[view]);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const double u = setup.center + (double(pixels[i].x) - middle) * cos - (double(pixels[i].y) - middle) * sin;
      values[i] += setup.weights[view] * filtered_at(setup, padded, terms, u);
    }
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
