#include "registration/plan.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

#include "core/fail.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/cpu/transform.hpp"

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

void keep_level(Plan& plan, int level, const cpu::FrameTransform& transform, const float* spectrum) {
  const Setup& setup = plan.setup;
  std::vector<double> power(setup.rings + 1);
  std::vector<int> bins(setup.rings + 1);
  transform.for_each_place([&](int bin, Index place) {
    const int ring = plan.ring_of[bin];
    const Complex value = ring < setup.rings ? Complex{spectrum[place], -spectrum[place + transform.lanes]} : Complex{};
    plan.base[Index{level} * setup.bins() + bin] = value;
    power[ring] += power_of(value);
    ++bins[ring];
  });
  for (int ring = 0; ring < setup.rings; ++ring) {
    const int count = std::max(bins[ring], 1);
    plan.base_rings[level * setup.rings + ring] = {float(count), float(power[ring] / count)};
  }
}

void transform_base(Plan& plan, const Image& base) {
  const Setup& setup = plan.setup;
  const cpu::FrameTransform transform(setup, plan.calibration.weights);
  const Buffer images = cpu::allocate(2 * transform.image_floats * Index{sizeof(float)});
  auto* image = reinterpret_cast<float*>(images.get());
  cpu::calibrate_frame(base.array(), {}, transform.image_at(image));
  cpu::enhance_frame(plan, transform.image_at(image), transform.image_at(image + transform.image_floats));

  plan.base.resize(Index{setup.levels} * setup.bins());
  plan.base_rings.resize(Index{setup.levels} * setup.rings);
  cpu::for_each_item(setup.levels, [&](Index level) {
    const Buffer memory = cpu::allocate((transform.spectrum_floats + transform.scratch_floats) * Index{sizeof(float)});
    auto* spectrum = reinterpret_cast<float*>(memory.get());
    const bool varies = transform.forward(image, {int(level)}, spectrum, spectrum + transform.spectrum_floats);
    if (!varies && level == 0) reject("the base is blank: all of its pixels that count are equal");
    keep_level(plan, int(level), transform, spectrum);
  });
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
  return plan;
}

}  // namespace raymill::reg
