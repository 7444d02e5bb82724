#include "parallel/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/remembered.hpp"
#include "filter/response.hpp"

namespace raymill {
namespace {

// Views per doubling of the width. The methods cost the same near 3 on a CPU and 22 on a GPU, and the choice must not
// depend on the device; it leans to the CPU's, since a GPU waits for the disks either way.
constexpr double crossover_views = 6;

Method quicker_method(Index columns, Index views) {
  return double(views) < crossover_views * std::log2(double(columns)) ? Method::direct : Method::fourier;
}

/// Twice the width, so that the filter does not wrap; more if the slice's corners would reach the seam of the margins.
Index padded_length(const ParallelSetup& setup) {
  const double off_centre = std::abs(setup.center - double(setup.columns - 1) / 2);
  const double reach = off_centre + std::max(setup.reach, double(setup.size) / std::numbers::sqrt2);
  return fast_fft_length(std::max(2 * setup.columns, Index(2 * reach) + 16), 32);
}

std::vector<float> response_of(int padded, Filter filter, Method method, int oversample) {
  std::vector<float> response;
  for (double gain : filter_response(padded, filter)) {
    const double frequency = double(response.size()) / padded;
    if (method == Method::fourier) gain *= frequency < 0.5 ? std::pow(sinc(frequency / oversample), 2) : 0;
    response.push_back(float(gain / padded));
  }
  return response;
}

}  // namespace

ParallelPlan::ParallelPlan(ParallelSetup setup)
    : ParallelSetup(std::move(setup)), row{int(columns), int(padded_length(*this)), padding} {
  if (method == Method::automatic) method = quicker_method(columns, views());
  response = remembered<response_of>(row.padded, filter, method, oversample);
}

}  // namespace raymill
