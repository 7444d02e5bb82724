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
  const auto half_turns = by_view(rays, depth, [k](const HalfRay& ray) { return half_turns_at(ray.factor, int(k)); });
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
  HWY_INLINE void place(Index run, double step, int origin, const KernelPolynomials& kernel) {
    constexpr int terms = KernelPolynomials::terms_for(Taps);
    const double start = double(run * run_length) * step;
    const double start_cell = std::floor(start);
    for (Index i = 0; i < run_length; i += width) {
      const auto position =
          hn::MulAdd(hn::Iota(wide, i), hn::Set(wide, float(step)), hn::Set(wide, float(start - start_cell)));
      const auto whole = hn::Floor(position);
      hn::Store(hn::ConvertTo(wide_int, whole) + hn::Set(wide_int, origin + int(start_cell) + 1 - Taps / 2), wide_int,
                &first_cell[i]);
      const auto argument = hn::MulSub(position - whole, hn::Set(wide, 2), hn::Set(wide, 1));
      RM_UNROLL
      for (int tap = 0; tap < Taps; ++tap) {
        auto weight = hn::Set(wide, kernel.coefficients[tap][0]);
        RM_UNROLL
        for (int term = 1; term < terms; ++term) {
          weight = hn::MulAdd(weight, argument, hn::Set(wide, kernel.coefficients[tap][term]));
        }
        hn::Store(weight, wide, &weights[tap][i]);
      }
    }
  }
};

/// Spreads samples a column at a time, in whole aligned vectors: a vector is half a cell, or a few cells. Unaligned
/// ones would stall on the stores of the sample before.
template <int Depth, int Taps>
class Spreader {
 public:
  Spreader(const HalfGrid& grid, const KernelPolynomials& kernel, Index run)
      : kernel_(kernel),
        run_(run),
        bottom_(grid.column(HalfGrid::halo)),
        stride_(grid.column_stride()),
        y_origin_(int(grid.y_origin())) {}

  struct Placed {
    Footprints<Taps> xs;
    Footprints<Taps> ys;
    /// Where cells are narrower than vectors: the weights along y in every lane of their cells, between zeros.
    std::array<std::array<float, width + column_cells(Depth, Taps, width) * 2 * Depth>,
               (2 * Depth < width ? run_length : 0)>
        lane_weights{};
  };

  HWY_INLINE void place(const HalfRay& ray, Placed& placed) const {
    placed.xs.place(run_, ray.x, 0, kernel_);
    placed.ys.place(run_, ray.y, y_origin_, kernel_);
    const hn::CappedTag<float, cell> d;
    for (Index i = 0; i < std::ssize(placed.lane_weights); ++i) {
      RM_UNROLL
      for (int y = 0; y < Taps; ++y) {
        hn::StoreU(hn::Set(d, placed.ys.weights[y][i]), d, &placed.lane_weights[i][(vector_cells + y) * cell]);
      }
    }
  }

  /// A ray is usually close to the one before, so its corners are all that is not yet in cache.
  HWY_INLINE void prefetch(const Placed& placed, Index i) const {
    const float* corner = corner_of(placed, i);
    RM_UNROLL
    for (Index part = 0; part < parts; ++part) {
      for (const float* column : {corner, corner + (Taps - 1) * stride_}) {
        __builtin_prefetch(column + part * width);
        __builtin_prefetch(column + ((steps - 1) * parts + part) * width);
      }
    }
  }

  /// `batch` is a complex vector with the sample in the lanes from `lane` on.
  HWY_INLINE void add(const float* batch, Index lane, const Placed& placed, Index i) const {
    const std::array<Vector, parts> sample = in_every_cell(batch, lane);
    std::array<Vector, steps> down;
    RM_UNROLL
    for (Index y = 0; y < steps; ++y) down[y] = weights_down(placed, i, y);
    float* column = corner_of(placed, i);
    RM_UNROLL
    for (int x = 0; x < Taps; ++x) {
      const auto across = hn::Set(wide, placed.xs.weights[x][i]);
      RM_UNROLL
      for (Index v = 0; v < steps * parts; ++v) {
        float* sum = column + v * width;
        hn::Store(hn::MulAdd(sample[v % parts] * across, down[v / parts], hn::Load(wide, sum)), wide, sum);
      }
      column += stride_;
    }
  }

 private:
  static constexpr Index cell = Index{2} * Depth;
  static constexpr Index parts = Depth == width ? 2 : 1;
  static constexpr Index vector_cells = parts * width / cell;
  static constexpr Index steps = column_cells(Depth, Taps, width) / vector_cells;

  [[nodiscard]] HWY_INLINE float* corner_of(const Placed& placed, Index i) const {
    return bottom_ + placed.xs.first_cell[i] * stride_ + (placed.ys.first_cell[i] & -vector_cells) * cell;
  }

  static HWY_INLINE Vector weights_down(const Placed& placed, Index i, Index step) {
    if constexpr (vector_cells == 1) {
      return hn::Set(wide, placed.ys.weights[step][i]);
    } else {
      const Index skipped = placed.ys.first_cell[i] & (vector_cells - 1);
      return hn::LoadU(wide, &placed.lane_weights[i][(vector_cells - skipped) * cell + step * width]);
    }
  }

  static HWY_INLINE std::array<Vector, parts> in_every_cell(const float* batch, Index lane) {
    const auto real = hn::Load(wide, batch);
    const auto imaginary = hn::Load(wide, batch + width);
    if constexpr (parts == 2) {
      return {real, imaginary};
    } else {
      const auto lanes = hn::Iota(wide_int, 0);
      const auto picks =
          hn::IndicesFromVec(wide, (lanes & hn::Set(wide_int, Depth - 1)) + hn::Set(wide_int, int(lane)));
      const auto is_imaginary = hn::RebindMask(wide, hn::TestBit(lanes, hn::Set(wide_int, Depth)));
      return {hn::IfThenElse(is_imaginary, hn::TableLookupLanes(imaginary, picks), hn::TableLookupLanes(real, picks))};
    }
  }

  const KernelPolynomials& kernel_;
  Index run_;
  float* bottom_;  ///< Of the column at x = 0.
  Index stride_;
  int y_origin_;
};

template <int Depth, int Taps>
void spread_rays(const float* samples, Index run, std::span<const HalfRay> rays, const KernelPolynomials& kernel,
                 const HalfGrid& grid) {
  constexpr Index views_per_batch = width / Depth;
  constexpr Index batch_floats = run_length * 2 * width;
  const Spreader<Depth, Taps> spreader(grid, kernel, run);
  std::array<typename Spreader<Depth, Taps>::Placed, 2> placed;
  spreader.place(rays.front(), placed[0]);
  for (Index view = 0; view < std::ssize(rays); ++view) {
    const Index next = std::min(view + 1, std::ssize(rays) - 1);
    if (next != view) spreader.place(rays[next], placed[next % 2]);
    const float* batch = samples + view / views_per_batch * batch_floats;
    const float* next_batch = samples + next / views_per_batch * batch_floats;
    for (Index i = 0; i < run_length; ++i) {
      __builtin_prefetch(next_batch + 2 * i * width);
      __builtin_prefetch(next_batch + (2 * i + 1) * width);
      spreader.prefetch(placed[next % 2], i);
      spreader.add(batch + 2 * i * width, view % views_per_batch * Depth, placed[view % 2], i);
    }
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
    for (int i = 0; i < terms; ++i) sums[i] = spread_at(gridding, float(node(i) / 2 + (taps - 1) / 2.0 - tap));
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
