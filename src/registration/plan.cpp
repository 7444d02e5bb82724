#include "registration/plan.hpp"

#include <algorithm>
#include <complex>
#include <numeric>
#include <span>

#include "core/fail.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/large_vector.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/cpu/transform.hpp"
#include "registration/line_pattern.hpp"

namespace raymill::reg {
namespace {

/// The next multiple of 4 with no prime factor above 5.
int padded(Index length) {
  for (Index size = round_up(length, 4);; size += 4) {
    Index rest = size;
    for (const int prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return int(size);
  }
}

Setup setup_of(const Image& base, const MatchOptions& match) {
  Setup setup{int(base.rows), int(base.columns), padded(base.rows), padded(base.columns)};
  const int longer = std::max(setup.height, setup.width);
  // Rings are 4 bins wide in a square frame, and hold as many bins in any other.
  setup.first_corner = std::clamp(int(std::lround(std::sqrt(setup.height * setup.width) / 8)), 2, 256);
  setup.recipe = match.recipe;
  if (match.recipe == Recipe::precise) {
    setup.levels = 2;
    const double reach = std::min(match.max_shift.value_or(longer), longer / 4.0);
    while (first_margin * float(1 << (setup.levels - 2)) < reach) ++setup.levels;
  }
  setup.max_shift = float(match.max_shift.value_or(longer));
  setup.min_confidence = float(match.min_confidence);
  return setup;
}

/// Calls `visit(bin, fy, fx)` with frequencies in cycles a pixel.
template <class Visitor>
void for_each_bin(const Setup& setup, const Visitor& visit) {
  for (int ky = 0; ky < setup.height / 2; ++ky) {
    for (int kx = 0; kx < setup.width; ++kx) {
      visit(ky * setup.width + kx, double(ky) / setup.height, double(signed_index(kx, setup.width)) / setup.width);
    }
  }
}

void assign_rings(Plan& plan) {
  Setup& setup = plan.setup;
  plan.ring_of.resize(setup.bins());
  for_each_bin(setup, [&](int bin, double fy, double fx) {
    plan.ring_of[bin] = std::uint16_t(std::sqrt(fy * fy + fx * fx) * 2 * setup.first_corner);
    if (fx != -0.5) setup.rings = std::max(setup.rings, plan.ring_of[bin] + 1);
  });
  plan.ring_of[0] = setup.rings;
  for (int bin = setup.width / 2; bin < setup.bins(); bin += setup.width) plan.ring_of[bin] = setup.rings;

  plan.ring_starts.resize(setup.rings + 2);
  for (const int ring : plan.ring_of) ++plan.ring_starts[ring + 1];
  std::partial_sum(plan.ring_starts.begin(), plan.ring_starts.end(), plan.ring_starts.begin());
  std::vector<int> next = plan.ring_starts;
  plan.bins_by_ring.resize(setup.bins());
  for (int bin = 0; bin < setup.bins(); ++bin) plan.bins_by_ring[next[plan.ring_of[bin]]++] = bin;
}

std::vector<float> power_of_kernel(const Setup& setup, const Image& kernel) {
  std::vector<std::complex<double>> across(kernel.rows * setup.width);
  for (Index y = 0; y < kernel.rows; ++y) {
    for (int kx = 0; kx < setup.width; ++kx) {
      for (Index x = 0; x < kernel.columns; ++x) {
        across[y * setup.width + kx] += double(kernel(y, x)) * std::polar(1.0, -2 * M_PI * kx * x / setup.width);
      }
    }
  }
  std::vector<double> power(setup.bins());
  for (int ky = 0; ky < setup.height / 2; ++ky) {
    const std::complex<double> turn = std::polar(1.0, -2 * M_PI * ky / setup.height);
    for (int kx = 0; kx < setup.width; ++kx) {
      std::complex<double> sum;
      for (Index y = kernel.rows; y-- > 0;) sum = sum * turn + across[y * setup.width + kx];
      power[ky * setup.width + kx] = std::norm(sum);
    }
  }
  const double most = std::ranges::max(power);
  if (!(most > 0) || !std::isfinite(most)) reject("the kernel must hold finite numbers, and not only zeros");
  for (double& value : power) value /= most;
  return {power.begin(), power.end()};
}

void add_kernels(Plan& plan, const Image& kernel, const MatchOptions& match) {
  if (!kernel.empty()) plan.kernel_power = power_of_kernel(plan.setup, kernel);
  if (match.kernel == FrameKernel::gradient_magnitude) {
    const int reach = int(std::ceil(3 * match.sigma));
    for (int i = -reach; i <= reach; ++i) {
      plan.smoothing.push_back(reach == 0 ? 1 : float(std::exp(-i * i / (2 * match.sigma * match.sigma))));
    }
    const float sum = std::reduce(plan.smoothing.begin(), plan.smoothing.end());
    for (float& tap : plan.smoothing) tap /= sum;
  } else if (match.kernel != FrameKernel::none) {
    plan.kernel_power.resize(plan.setup.bins(), 1);
    for_each_bin(plan.setup, [&](int bin, double fy, double fx) {
      const double omega2 = 4 * M_PI * M_PI * (fy * fy + fx * fx);
      plan.kernel_power[bin] *=
          float(std::exp(-omega2 * match.sigma * match.sigma) * (match.kernel == FrameKernel::gradient ? omega2 : 1));
    });
  }
}

float scale_for(const Image& base) {
  float peak = 0;
  for (const float value : base.values) peak = std::max(peak, std::abs(value));
  return peak > 1e-35F && (peak < 0.01F || peak > 1e7F) ? (peak < 1 ? 1 : 1e7F) / peak : 1;
}

/// An image made ready as a frame would be, and its conjugated spectra.
class Spectra {
 public:
  Spectra(const Plan& plan, const cpu::FrameTransform& transform, const Image& image)
      : plan_(plan), transform_(transform), pixels_(floats(transform.image_floats)) {
    cpu::calibrate_frame(image.array(), {}, transform.image_at(data_of(pixels_)));
    cpu::enhance_frame(plan, transform.image_at(data_of(pixels_)),
                       transform.image_at(data_of(floats(transform.image_floats))));
  }

  /// All zero where the pixels under the window are equal.
  [[nodiscard]] Spectrum at(int level) const {
    const Buffer memory = floats(transform_.spectrum_floats + transform_.scratch_floats);
    float* values = data_of(memory);
    Spectrum spectrum(plan_.setup.bins());
    if (!transform_.forward(data_of(pixels_), {level}, values, values + transform_.spectrum_floats)) return spectrum;
    transform_.for_each_place([&](int bin, Index place) {
      if (plan_.ring_of[bin] < plan_.setup.rings) spectrum[bin] = {values[place], -values[place + transform_.lanes]};
    });
    return spectrum;
  }

 private:
  static Buffer floats(Index count) { return cpu::allocate(count * Index{sizeof(float)}); }
  static float* data_of(const Buffer& buffer) { return reinterpret_cast<float*>(buffer.get()); }

  const Plan& plan_;
  const cpu::FrameTransform& transform_;
  Buffer pixels_;
};

void keep_level(Plan& plan, int level, const Spectrum& spectrum) {
  const Setup& setup = plan.setup;
  std::ranges::copy(spectrum, plan.base.begin() + Index{level} * setup.bins());
  std::vector<double> power(setup.rings + 1);
  std::vector<int> bins(setup.rings + 1);
  for (int bin = 0; bin < setup.bins(); ++bin) {
    power[plan.ring_of[bin]] += power_of(spectrum[bin]);
    ++bins[plan.ring_of[bin]];
  }
  for (int ring = 0; ring < setup.rings; ++ring) {
    const int count = std::max(bins[ring], 1);
    plan.base_rings[level * setup.rings + ring] = {float(count), float(power[ring] / count)};
  }
}

void transform_base(Plan& plan, const Image& image) {
  const Setup& setup = plan.setup;
  const cpu::FrameTransform transform(setup, plan.calibration.weights);
  const std::optional<LinePattern>& lines = plan.calibration.lines;
  std::vector<Spectra> halves;
  if (lines && setup.recipe != Recipe::plain) {
    for (const Image& half : lines->halves) halves.emplace_back(plan, transform, half);
  }

  const Spectra base(plan, transform, image);
  plan.base.reserve(Index{setup.levels} * setup.bins());
  cpu::prefer_huge_pages(plan.base.data(), plan.base.capacity() * sizeof(Complex));
  plan.base.resize(Index{setup.levels} * setup.bins());
  plan.base_rings.resize(Index{setup.levels} * setup.rings);
  cpu::for_each_item(setup.levels, [&](Index level) {
    Spectrum spectrum = base.at(int(level));
    if (level == 0 && std::ranges::all_of(spectrum, [](Complex value) { return value.re == 0 && value.im == 0; })) {
      reject("the base is blank: all of its pixels that count are equal");
    }
    if (!halves.empty())
      drop_line_pattern(plan, *lines, {halves[0].at(int(level)), halves[1].at(int(level))}, spectrum);
    keep_level(plan, int(level), spectrum);
  });
}

/// How many standard deviations the farthest pixel lies from the mean.
double crest_of(const Image& image) {
  const double mean = std::reduce(image.values.begin(), image.values.end(), 0.0) / double(image.values.size());
  double most = 0;
  double sum = 0;
  for (const float value : image.values) {
    most = std::max(most, (value - mean) * (value - mean));
    sum += (value - mean) * (value - mean);
  }
  return std::sqrt(most / sum * double(image.values.size()));
}

/// One of n stray counts fits a spot of the base with a confidence of about crest / sqrt(n). A frame that is nearly as
/// strong as the base is no stray, however faint both are.
float least_power_of(const Plan& plan, const Image& base) {
  constexpr float of_base = 1.0F / 16;
  const auto least_counts = float(std::max(10.0, std::pow(0.75 * crest_of(base), 2)));
  float base_power = 0;
  for (const BaseRing& ring : std::span(plan.base_rings).first(plan.setup.rings)) {
    base_power += ring.power * ring.bins / float(plan.setup.bins());
  }
  return std::min(least_counts * stabilised(1) * stabilised(1), of_base * base_power);
}

}  // namespace

void require_frame_size(Index rows, Index columns) {
  constexpr Index least = 16;
  constexpr Index most = 16384;
  if (std::min(rows, columns) < least || std::max(rows, columns) > most) {
    reject("the frames have {} rows and {} columns; each side must be from {} to {}", rows, columns, least, most);
  }
}

Plan make_plan(const Image& base, Calibration calibration, const Image& kernel, const MatchOptions& match) {
  require_frame_size(base.rows, base.columns);
  Plan plan{.setup = setup_of(base, match), .calibration = std::move(calibration), .scale = scale_for(base)};
  assign_rings(plan);
  add_kernels(plan, kernel, match);
  transform_base(plan, base);
  if (plan.calibration.are_counts && match.min_confidence > 0) plan.setup.least_power = least_power_of(plan, base);
  return plan;
}

}  // namespace raymill::reg
