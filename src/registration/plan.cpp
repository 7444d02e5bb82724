#include "registration/plan.hpp"

#include <algorithm>
#include <complex>
#include <numeric>
#include <span>

#include "core/fail.hpp"
#include "device/cpu/large_vector.hpp"
#include "registration/cpu/base_spectra.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

/// Room for `count` values, whose pages all cores have taken. A vector would take them one small page at a time.
template <class T>
std::vector<T> with_room_for(Index count) {
  constexpr Index part = Index{2} << 20;
  constexpr Index page = 4096;
  std::vector<T> values;
  values.reserve(count);
  const Index bytes = count * Index{sizeof(T)};
  auto* start = reinterpret_cast<std::byte*>(values.data());
  cpu::prefer_huge_pages(start, bytes);
  cpu::for_each_item(bytes / part, [=](Index item) {
    for (Index at = 0; at < part; at += page) start[item * part + at] = {};
  });
  return values;
}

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

Setup setup_of(ImageView base, const MatchOptions& match) {
  Setup setup{int(base.rows), int(base.columns), padded(base.rows), padded(base.columns)};
  const int longer = std::max(setup.height, setup.width);
  // Rings are 4 bins wide in a square frame, and hold as many bins in any other.
  setup.first_corner = std::clamp(int(std::lround(std::sqrt(setup.height * setup.width) / 8)), 2, 256);
  setup.rings = ring_at(setup, setup.height / 2 - 1, setup.width / 2 - 1) + 1;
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

/// Calls `visit(ky)` on all cores.
template <class Visitor>
void for_each_row_of_bins(const Setup& setup, const Visitor& visit) {
  cpu::for_each_run_of_rows({1, setup.height / 2, setup.width}, [&](Range rows) {
    for (Index ky = rows.begin; ky < rows.end; ++ky) visit(int(ky));
  });
}

void assign_rings(Plan& plan) {
  const Setup& setup = plan.setup;
  plan.ring_of = with_room_for<std::uint16_t>(setup.bins());
  plan.ring_of.resize(setup.bins());
  plan.ring_starts.resize(Index{setup.rings + 1} * (setup.height / 2));
  for_each_row_of_bins(setup, [&](int ky) {
    const std::span row = std::span(plan.ring_of).subspan(Index{ky} * setup.width, setup.width);
    for (int kx = 0; kx <= setup.width / 2; ++kx) row[kx] = ring_at(setup, ky, kx);
    std::copy_n(row.begin() + 1, setup.width / 2 - 1, row.rbegin());
    for (int ring = 0, kx = ky == 0 ? 1 : 0; ring <= setup.rings; ++ring) {
      while (row[kx] < ring) ++kx;
      plan.ring_starts[ring * (setup.height / 2) + ky] = std::uint16_t(kx);
    }
  });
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
  for_each_row_of_bins(setup, [&](int ky) {
    const std::complex<double> turn = std::polar(1.0, -2 * M_PI * ky / setup.height);
    for (int kx = 0; kx < setup.width; ++kx) {
      std::complex<double> sum;
      for (Index y = kernel.rows; y-- > 0;) sum = sum * turn + across[y * setup.width + kx];
      power[ky * setup.width + kx] = std::norm(sum);
    }
  });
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
    for_each_row_of_bins(plan.setup, [&, width = plan.setup.width](int ky) {
      const double fy = double(ky) / plan.setup.height;
      for (int kx = 0; kx < width; ++kx) {
        const double fx = double(signed_index(kx, width)) / width;
        const double omega2 = 4 * M_PI * M_PI * (fy * fy + fx * fx);
        plan.kernel_power[ky * width + kx] *=
            float(std::exp(-omega2 * match.sigma * match.sigma) * (match.kernel == FrameKernel::gradient ? omega2 : 1));
      }
    });
  }
}

float scale_for(ImageView base) {
  const float peak = greatest_of(base.pixels(), [=](Index i) { return std::abs(base.values[i]); });
  return peak > 1e-35F && (peak < 0.01F || peak > 1e7F) ? (peak < 1 ? 1 : 1e7F) / peak : 1;
}

/// How many standard deviations the farthest pixel lies from the mean.
double crest_of(ImageView image) {
  const auto offset = [image, mean = image.mean()](Index i) { return image.values[i] - mean; };
  const double squares = total_of(image.pixels(), [=](Index i) { return offset(i) * offset(i); });
  const double most = greatest_of(image.pixels(), [=](Index i) { return std::abs(offset(i)); });
  return most / std::sqrt(squares / double(image.pixels()));
}

/// One of n stray counts fits a spot of the base with a confidence of about crest / sqrt(n). A frame that is nearly as
/// strong as the base is no stray, however faint both are.
float least_power_of(const Plan& plan, double crest) {
  constexpr float of_base = 1.0F / 16;
  const auto least_counts = float(std::max(10.0, std::pow(0.75 * crest, 2)));
  float base_power = 0;
  for (const BaseRing& ring : plan.spectra->level(0).rings) {
    base_power += ring.power * ring.bins / float(plan.setup.bins());
  }
  return std::min(least_counts * stabilised(1) * stabilised(1), of_base * base_power);
}

bool has_flat_spectrum(const Plan& plan) {
  const auto& rings = plan.spectra->level(0).rings;
  SpectrumSums all;
  for (int ring = 0; ring < plan.setup.rings; ++ring) all.add({}, rings[ring], ring >= plan.setup.first_corner);
  const auto is_level = [&](const BaseRing& ring) {
    return ring.power < all.base_corner_power / all.corner_bins * (2 + 8 / std::sqrt(ring.bins));
  };
  return plan.setup.recipe != Recipe::plain && std::ranges::all_of(rings, is_level);
}

}  // namespace

double ImageView::mean() const {
  return total_of(pixels(), [first = values.data()](Index i) { return first[i]; }) / double(pixels());
}

Image::Image(Index rows, Index columns, float value)
    : rows(rows), columns(columns), values(with_room_for<float>(rows * columns)) {
  values.resize(rows * columns, value);
}

Image::Image(ImageView view) : rows(view.rows), columns(view.columns), values(with_room_for<float>(view.pixels())) {
  values.assign(view.values.begin(), view.values.end());
}

void require_frame_size(Index rows, Index columns) {
  constexpr Index least = 16;
  constexpr Index most = 16384;
  if (std::min(rows, columns) < least || std::max(rows, columns) > most) {
    reject("the frames have {} rows and {} columns; each side must be from {} to {}", rows, columns, least, most);
  }
}

Plan make_plan(ImageView base, Calibration calibration, const Image& kernel, const MatchOptions& match,
               std::shared_ptr<BlockCache> pages) {
  require_frame_size(base.rows, base.columns);
  Plan plan{.setup = setup_of(base, match), .calibration = std::move(calibration), .scale = scale_for(base)};
  add_kernels(plan, kernel, match);
  plan.spectra = std::make_shared<const cpu::BaseSpectra>(plan, base, std::move(pages));
  const bool doubts_strays = plan.calibration.are_counts && match.min_confidence > 0;
  const bool is_flat = has_flat_spectrum(plan);
  const double crest = doubts_strays || is_flat ? crest_of(base) : 0;
  if (doubts_strays) plan.setup.least_power = least_power_of(plan, crest);
  plan.has_only_points = is_flat && crest > 6;  // Noise has such a spectrum too, but nothing of it stands far out.
  return plan;
}

std::shared_ptr<BlockCache> pages_for_plans() {
  static constexpr std::align_val_t alignment{std::size_t{2} << 20U};  // A huge page.
  const auto take = [](Index bytes) {
    auto* block = static_cast<std::byte*>(operator new(bytes, alignment));
    cpu::prefer_huge_pages(block, bytes);
    return block;
  };
  return std::make_shared<BlockCache>(take, [](std::byte* block) { operator delete(block, alignment); });
}

void add_gpu_tables(Plan& plan) {
  const Setup& setup = plan.setup;
  cpu::for_each_item(2, [&](Index task) {
    if (task == 1) return assign_rings(plan);
    plan.base = with_room_for<Complex>(Index{setup.levels} * setup.bins());
    plan.base_rings = plan.spectra->write_levels(setup.levels, plan.base);
  });
}

}  // namespace raymill::reg
