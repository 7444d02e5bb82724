#include "parallel/cpu/spread.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parallel/cpu/spread.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr hn::RebindToSigned<decltype(wide)> wide_int;
constexpr Index width = HWY_LANES(float);
using Vector = hn::Vec<decltype(wide)>;

struct Complex {
  Vector real;
  Vector imaginary;
};

HWY_INLINE Complex times(const Complex& a, const Complex& b) {
  return {hn::MulSub(a.real, b.real, a.imaginary * b.imaginary), hn::MulAdd(a.real, b.imaginary, a.imaginary * b.real)};
}

/// Each view's value in all its lanes.
template <class ValueOf>
HWY_INLINE Vector by_view(std::span<const HalfRay> rays, int depth, const ValueOf& value_of) {
  if (rays.size() == 1) return hn::Set(wide, value_of(rays[0]));
  std::array<float, width> values{};
  for (Index view = 0; view < std::ssize(rays); ++view) std::fill_n(&values[view * depth], depth, value_of(rays[view]));
  return hn::LoadU(wide, values.data());
}

HWY_INLINE Complex phase_at(std::span<const HalfRay> rays, int depth, Index k) {
  const auto half_turns = by_view(rays, depth, [k](const HalfRay& ray) { return ray.factor.half_turns(int(k)); });
  const auto angle = half_turns * hn::Set(wide, std::numbers::pi_v<float>);
  return {hn::Cos(wide, angle), hn::Sin(wide, angle)};
}

void samples_step(const float* spectra, std::span<const float> response, std::span<const HalfRay> rays, int depth,
                  float* samples, Index run_stride) {
  const auto weight = by_view(rays, depth, [](const HalfRay& ray) { return ray.factor.weight; });
  const auto sign = by_view(rays, depth, [](const HalfRay& ray) { return ray.turned ? -1.0F : 1.0F; });
  std::array<Complex, run_length> within_run;
  for (Index i = 0; i < run_length; ++i) within_run[i] = times(phase_at(rays, depth, i), {weight, hn::Zero(wide)});

  for (Index first = 0; first < std::ssize(response); first += run_length, samples += run_stride) {
    const Complex phase = phase_at(rays, depth, first);
    for (Index i = 0; i < run_length; ++i, spectra += 2 * width) {
      const Complex value =
          times({hn::Load(wide, spectra), hn::Load(wide, spectra + width)}, times(phase, within_run[i]));
      const auto gain = hn::Set(wide, response[first + i]);
      hn::Store(value.real * gain, wide, samples + 2 * i * width);
      hn::Store(value.imaginary * gain * sign, wide, samples + (2 * i + 1) * width);
    }
  }
}

/// Where a run's samples fall along one axis of the grid.
template <int Taps>
struct Footprints {
  alignas(64) std::array<std::int32_t, run_length> first_cell;
  alignas(64) std::array<std::array<float, run_length>, Taps> weights;

  /// The run's start is placed in float64, so float32 only ever holds a few cells.
  HWY_INLINE void place(Index run, double step, const KernelPolynomials& kernel) {
    const double start = double(run * run_length) * step;
    const double start_cell = std::floor(start);
    for (Index i = 0; i < run_length; i += width) {
      const auto position =
          hn::MulAdd(hn::Iota(wide, i), hn::Set(wide, float(step)), hn::Set(wide, float(start - start_cell)));
      const auto whole = hn::Floor(position);
      hn::Store(hn::ConvertTo(wide_int, whole) + hn::Set(wide_int, int(start_cell) + 1 - Taps / 2), wide_int,
                &first_cell[i]);
      const auto argument = hn::MulSub(position - whole, hn::Set(wide, 2), hn::Set(wide, 1));
      RM_UNROLL
      for (int tap = 0; tap < Taps; ++tap) {
        auto weight = hn::Set(wide, kernel.coefficients[tap][0]);
        RM_UNROLL
        for (int term = 1; term < KernelPolynomials::terms_for(Taps); ++term) {
          weight = hn::MulAdd(weight, argument, hn::Set(wide, kernel.coefficients[tap][term]));
        }
        hn::Store(weight, wide, &weights[tap][i]);
      }
    }
  }
};

/// A sample in the form of a cell: two vectors, or one if that holds both parts.
template <int Depth>
HWY_INLINE auto load_sample(const float* real) {
  const hn::CappedTag<float, Depth> d;
  if constexpr (Depth == width) {
    return std::array{hn::Load(d, real), hn::Load(d, real + width)};
  } else {
#if HWY_TARGET != HWY_SCALAR
    return std::array{hn::Combine(hn::Twice<decltype(d)>(), hn::Load(d, real + width), hn::Load(d, real))};
#endif
  }
}

template <int Depth, int Taps>
HWY_INLINE void spread_ray(const float* samples, const Footprints<Taps>& xs, const Footprints<Taps>& ys, float* origin,
                           Index column_stride) {
  const hn::CappedTag<float, 2 * Depth> d;
  constexpr Index cell = Index{2} * Depth;
  for (Index i = 0; i < run_length; ++i) {
    const auto sample = load_sample<Depth>(samples + i * 2 * width);
    std::array<hn::Vec<decltype(d)>, Taps> down;
    RM_UNROLL
    for (int y = 0; y < Taps; ++y) down[y] = hn::Set(d, ys.weights[y][i]);
    float* column = origin + xs.first_cell[i] * column_stride + ys.first_cell[i] * cell;
    RM_UNROLL
    for (int x = 0; x < Taps; ++x, column += column_stride) {
      const auto across = hn::Set(d, xs.weights[x][i]);
      RM_UNROLL
      for (std::size_t part = 0; part < sample.size(); ++part) {
        const auto value = sample[part] * across;
        RM_UNROLL
        for (int y = 0; y < Taps; ++y) {
          float* sum = column + y * cell + part * width;
          hn::Store(hn::MulAdd(value, down[y], hn::Load(d, sum)), d, sum);
        }
      }
    }
  }
}

template <int Depth, int Taps>
void spread_rays(const float* samples, Index run, std::span<const HalfRay> rays, const KernelPolynomials& kernel,
                 const HalfGrid grid) {
  constexpr Index views_per_batch = width / Depth;
  for (Index view = 0; view < std::ssize(rays); ++view) {
    Footprints<Taps> xs;
    Footprints<Taps> ys;
    xs.place(run, rays[view].x, kernel);
    ys.place(run, rays[view].y, kernel);
    const float* batch = samples + view / views_per_batch * run_length * 2 * width;
    spread_ray<Depth>(batch + view % views_per_batch * Depth, xs, ys, grid.cell(0, 0), grid.column_stride());
  }
}

void spread_step(const float* samples, Index run, std::span<const HalfRay> rays, const KernelPolynomials& kernel,
                 const HalfGrid& grid) {
  with_power_of_two<width>(grid.depth, [&](auto depth) {
    (kernel.taps == 6 ? spread_rays<depth, 6> : spread_rays<depth, 8>)(samples, run, rays, kernel, grid);
  });
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(samples_step);
HWY_EXPORT(spread_step);

/// Interpolates at Chebyshev nodes: Newton's divided differences, then multiplied out.
KernelPolynomials::KernelPolynomials(const Gridding& gridding) : taps(int(2 * gridding.half_width)) {
  if (taps != 6 && taps != 8) fail("the CPU has no gridding kernel {} cells wide", 2 * gridding.half_width);
  const int terms = terms_for(taps);
  const auto node = [terms](int i) { return std::cos(std::numbers::pi * (i + 0.5) / terms); };
  for (int tap = 0; tap < taps; ++tap) {
    std::array<double, terms_for(widest_kernel)> sums{};
    for (int i = 0; i < terms; ++i) sums[i] = gridding.spread(float(node(i) / 2 + (taps - 1) / 2.0 - tap));
    for (int order = 1; order < terms; ++order) {
      for (int i = terms - 1; i >= order; --i) sums[i] = (sums[i] - sums[i - 1]) / (node(i) - node(i - order));
    }
    for (int order = terms - 2; order >= 0; --order) {
      for (int i = order; i < terms - 1; ++i) sums[i] -= node(order) * sums[i + 1];
    }
    for (int i = 0; i < terms; ++i) coefficients[tap][i] = float(sums[terms - 1 - i]);
  }
}

void make_samples(const float* spectra, std::span<const float> response, std::span<const HalfRay> rays, int depth,
                  float* samples, Index run_stride) {
  HWY_DYNAMIC_DISPATCH(samples_step)(spectra, response, rays, depth, samples, run_stride);
}

void spread_run(const float* samples, Index run, std::span<const HalfRay> rays, const KernelPolynomials& kernel,
                const HalfGrid& grid) {
  HWY_DYNAMIC_DISPATCH(spread_step)(samples, run, rays, kernel, grid);
}

}  // namespace raymill::cpu
#endif
