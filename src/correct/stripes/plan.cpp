#include "correct/stripes/plan.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

namespace raymill {
namespace {

using std::numbers::pi;
using Complex = std::complex<long double>;

bool turns_steadily(std::span<const double> degrees) {
  constexpr double most_travel = 370;
  constexpr double jitter = 1;
  double net = 0;
  double travel = 0;
  for (std::size_t view = 1; view < degrees.size(); ++view) {
    const double step = std::remainder(degrees[view] - degrees[view - 1], 360);
    net += step;
    travel += std::abs(step);
  }
  return travel < most_travel && travel < std::abs(net) + jitter;
}

/// By Weierstrass's iteration. The constant comes first.
std::vector<Complex> roots_of(const std::vector<long double>& polynomial) {
  std::vector<Complex> roots(polynomial.size() - 1);
  for (std::size_t i = 0; i < roots.size(); ++i) roots[i] = std::pow(Complex(0.4L, 0.9L), int(i));
  for (int round = 0; round < 200; ++round) {
    for (Complex& root : roots) {
      Complex value = 0;
      for (Index power = std::ssize(polynomial) - 1; power >= 0; --power) value = value * root + polynomial[power];
      Complex slope = polynomial.back();
      for (const Complex& other : roots) slope *= &other == &root ? 1 : root - other;
      root -= value / slope;
    }
  }
  return roots;
}

std::vector<float> damped_cosines(const std::vector<int>& order, int modes, double sigma) {
  const auto views = double(order.size());
  std::vector<float> basis(order.size() * modes);
  for (int mode = 0; mode < modes; ++mode) {
    const double cycles = mode / 2.0;
    const double size = std::sqrt((mode == 0 ? 1 : 2) / views * std::exp(-cycles * cycles / (2 * sigma * sigma)));
    for (std::size_t place = 0; place < order.size(); ++place) {
      basis[Index{order[place]} * modes + mode] = float(size * std::cos(pi * mode * (double(place) + 0.5) / views));
    }
  }
  return basis;
}

}  // namespace

std::vector<int> angular_order(std::span<const double> degrees) {
  std::vector<int> order(degrees.size());
  std::iota(order.begin(), order.end(), 0);
  if (turns_steadily(degrees)) return order;
  const auto folded = [&](int view) { return degrees[view] - 360 * std::floor(degrees[view] / 360); };
  std::ranges::stable_sort(order, {}, folded);
  std::size_t start = 0;
  double widest_gap = folded(order.front()) + 360 - folded(order.back());
  for (std::size_t place = 1; place < order.size(); ++place) {
    const double gap = folded(order[place]) - folded(order[place - 1]);
    if (gap <= widest_gap + 1e-6) continue;
    widest_gap = gap;
    start = place;
  }
  std::ranges::rotate(order, order.begin() + Index(start));
  return order;
}

std::vector<double> daubechies(int order) {
  // Daubechies, Ten Lectures on Wavelets, section 6.1: the factor of least phase.
  std::vector<long double> halfband{1};
  for (int k = 1; k < order; ++k) halfband.push_back(halfband.back() * (order - 1 + k) / k);
  std::vector<Complex> zeros(order, -1);
  for (const Complex& root : roots_of(halfband)) {
    const Complex middle = 1.0L - 2.0L * root;
    const Complex zero = middle + std::sqrt(middle * middle - 1.0L);
    zeros.push_back(std::abs(zero) < 1 ? zero : 1.0L / zero);
  }
  std::vector<Complex> product{std::numbers::sqrt2_v<long double>};
  for (const Complex& zero : zeros) {
    product.insert(product.begin(), 0);
    for (std::size_t i = 0; i + 1 < product.size(); ++i) product[i] -= zero * product[i + 1];
    for (Complex& term : product) term /= 1.0L - zero;
  }
  std::vector<double> filter(product.size());
  std::ranges::transform(product, filter.begin(), [](const Complex& term) { return double(term.real()); });
  return filter;
}

StripePlan::StripePlan(const StepOptions& options, std::span<const double> degrees, Domain domain)
    : options(options), domain(domain), order(angular_order(degrees)) {
  if (options.stripes == Stripes::double_flat) modes = 1;
  if (options.stripes == Stripes::wavelet) {
    constexpr double sigmas = 4.5;  // Beyond, the damping is under 4e-5.
    modes = std::min(int(2 * sigmas * options.wavelet_sigma) + 1, int(order.size()));
    const std::vector<double> filter = daubechies(options.wavelet_order);
    low_pass.assign(filter.begin(), filter.end());
  }
  basis = std::make_shared<const std::vector<float>>(damped_cosines(order, modes, options.wavelet_sigma));
}

}  // namespace raymill
