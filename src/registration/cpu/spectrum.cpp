#include "registration/cpu/spectrum.hpp"

#include <algorithm>
#include <array>
#include <complex>

#include "device/cpu/cpu_device.hpp"
#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu/spectrum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr hn::ScalableTag<std::int32_t> wide_int;
constexpr Index width = HWY_LANES(float);
using Vector = hn::Vec<decltype(wide)>;

struct Complexes {
  Vector re;
  Vector im;
};

HWY_INLINE Complexes load(const float* place) { return {hn::LoadU(wide, place), hn::LoadU(wide, place + width)}; }
HWY_INLINE Complexes spread(reg::Complex value) { return {hn::Set(wide, value.re), hn::Set(wide, value.im)}; }

HWY_INLINE void store(const Complexes& values, float* place) {
  hn::StoreU(values.re, wide, place);
  hn::StoreU(values.im, wide, place + width);
}

HWY_INLINE Complexes times(const Complexes& a, const Complexes& b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}

HWY_INLINE Complexes plus_scaled(const Complexes& sum, const Complexes& values, Vector scale) {
  return {hn::MulAdd(values.re, scale, sum.re), hn::MulAdd(values.im, scale, sum.im)};
}

/// exp(2 pi i k shift / length) for `count` frequencies from `first` on.
void fill_turns(float shift, int length, Index first, Index count, reg::Complex* turns) {
  const double angle = 2 * M_PI * shift / length;
  const std::complex<double> step = std::polar(1.0, angle);
  std::complex<double> turn = std::polar(1.0, angle * double(first));
  for (Index k = 0; k < count; ++k, turn *= step) turns[k] = {float(turn.real()), float(turn.imag())};
}

/// Keeps, for each row of a block, sums that start again with each ring.
template <bool KnowsShift>
struct RunningSums {
  HWY_INLINE void add(const float* base, float* place, const Complexes& turn, Vector is_corner) {
    const Complexes frame = load(place);
    const Complexes cross = times(frame, load(base));
    store(cross, place);
    power = hn::MulAdd(frame.re, frame.re, hn::MulAdd(frame.im, frame.im, power));
    real = hn::MulAdd(cross.re, is_corner, real);
    squares = hn::MulAdd(cross.re * is_corner, cross.re, squares);
    if constexpr (KnowsShift) {
      aligned += times(cross, turn).re;
      turned += turn.re;
    }
  }

  Vector power;
  Vector aligned;
  Vector turned;
  Vector real;
  Vector squares;
};

template <bool KnowsShift>
HWY_INLINE void cross_block(const SpectrumTables& tables, Index block, const reg::Aim& aim, float* spectrum,
                            std::span<reg::RingSums> sums, const reg::Complex* turns, float* runs) {
  const FrameTransform& t = tables.transform;
  const Index folded = tables.folded_floats;
  const float* base =
      reinterpret_cast<const float*>(tables.base.get()) + aim.level * t.spectrum_floats + block * t.block_floats;
  float* values = spectrum + block * t.block_floats;
  std::array<reg::Complex, width> down{};
  if (KnowsShift) fill_turns(aim.shift.y, t.setup.height, block * width, width, down.data());
  const Vector zero = hn::Zero(wide);
  Complexes turn_y{zero, zero};
  hn::LoadInterleaved2(wide, reinterpret_cast<const float*>(down.data()), turn_y.re, turn_y.im);

  RunningSums<KnowsShift> run{zero, zero, zero, zero, zero};
  for (Index kx = 0; kx < t.setup.width / 2; ++kx) {
    const Index at = block * folded + kx * width;
    const Vector continues = hn::LoadU(wide, &tables.continues[at]);
    const auto ring = hn::ConvertTo(wide, hn::LoadU(wide_int, &tables.ring_of[at]));
    const Vector is_corner = hn::IfThenElseZero(ring >= hn::Set(wide, float(t.setup.first_corner)), hn::Set(wide, 1));
    run.power *= continues;
    run.aligned *= continues;
    run.turned *= continues;
    run.add(base + 2 * kx * width, values + 2 * kx * width, times(turn_y, spread(turns[kx])), is_corner);
    if (const Index mirror = 2 * (t.setup.width - kx) * width; kx > 0) {
      run.add(base + mirror, values + mirror, times(turn_y, spread(conjugate(turns[kx]))), is_corner);
    }
    hn::StoreU(run.power, wide, runs + kx * width);
    if (KnowsShift) hn::StoreU(run.aligned, wide, runs + folded + kx * width);
    if (KnowsShift) hn::StoreU(run.turned, wide, runs + 2 * folded + kx * width);
  }
  for (const auto [place, ring] : tables.run_ends[block]) {
    sums[ring].power += runs[place];
    if (KnowsShift) sums[ring].aligned += runs[folded + place];
    if (KnowsShift) sums[ring].turned += runs[2 * folded + place];
  }
  sums[t.setup.first_corner].real += hn::GetLane(hn::SumOfLanes(wide, run.real));
  sums[t.setup.first_corner].squares += hn::GetLane(hn::SumOfLanes(wide, run.squares));
}

void cross_all(const SpectrumTables& tables, const reg::Aim& aim, float* spectrum, std::span<reg::RingSums> sums,
               reg::Complex* turns, float* scratch) {
  const FrameTransform& t = tables.transform;
  std::ranges::fill(sums, reg::RingSums{});
  fill_turns(aim.shift.x, t.setup.width, 0, t.setup.width / 2, turns);
  for (Index block = 0; block < t.blocks; ++block) {
    if (aim.level > 0) {
      cross_block<true>(tables, block, aim, spectrum, sums, turns, scratch);
    } else {
      cross_block<false>(tables, block, aim, spectrum, sums, turns, scratch);
    }
  }
  for (Index at = 0; t.setup.recipe == Recipe::plain && at < t.blocks * t.block_floats; at += 2 * width) {
    for (float* re = spectrum + at; re < spectrum + at + width; ++re) {
      const reg::Complex unit = reg::whitened({re[0], re[width]});
      re[0] = unit.re;
      re[width] = unit.im;
    }
  }
}

void weigh_all(const SpectrumTables& tables, const float* ring_weights, float pattern, float* spectrum) {
  const FrameTransform& t = tables.transform;
  const float* kernel = tables.kernel_power.empty() ? nullptr : tables.kernel_power.data();
  const Index half = t.setup.width / 2;
  for (Index block = 0; block < t.blocks; ++block) {
    const std::int32_t* rings = &tables.ring_of[block * tables.folded_floats];
    const auto weigh = [&](Index kx, Vector weight) HWY_ATTR {
      const Index place = block * t.block_floats + 2 * kx * width;
      if (kernel != nullptr) weight *= hn::LoadU(wide, kernel + place);
      const Complexes cross = load(spectrum + place);
      store({(cross.re - hn::Set(wide, pattern)) * weight, cross.im * weight}, spectrum + place);
    };
    for (Index kx = 0; kx <= half; ++kx) {
      const Vector weight = hn::GatherIndex(wide, ring_weights, hn::LoadU(wide_int, rings + kx * width));
      weigh(kx, weight);
      if (kx > 0 && kx < half) weigh(2 * half - kx, weight);
    }
  }
}

reg::Slope sum_slope(const FrameTransform& t, const float* spectrum, reg::Offset shift, reg::Complex* turns) {
  const int half = t.setup.width / 2;
  const float omega_step = reg::two_pi / float(t.setup.width);
  fill_turns(shift.x, t.setup.width, 0, half, turns);
  reg::Slope slope;
  for (Index block = 0; block < t.blocks; ++block) {
    const float* values = spectrum + block * t.block_floats;
    Complexes plain = load(values);
    Complexes first = spread({});
    Complexes second = first;
    for (Index kx = 1; kx < half; ++kx) {
      const Complexes ahead = times(load(values + 2 * kx * width), spread(turns[kx]));
      const Complexes behind = times(load(values + 2 * (2 * half - kx) * width), spread(conjugate(turns[kx])));
      const Complexes even{ahead.re + behind.re, ahead.im + behind.im};
      const Vector omega = hn::Set(wide, omega_step * float(kx));
      plain = {plain.re + even.re, plain.im + even.im};
      first = plus_scaled(first, {ahead.re - behind.re, ahead.im - behind.im}, omega);
      second = plus_scaled(second, even, omega * omega);
    }
    std::array<float, 6 * width> moments{};
    store(plain, &moments[0]);
    store(first, &moments[2 * width]);
    store(second, &moments[4 * width]);
    std::array<reg::Complex, width> down{};
    fill_turns(shift.y, t.setup.height, block * width, width, down.data());
    for (Index lane = 0; lane < width; ++lane) {
      const auto moment = [&](Index n) {
        return reg::Complex{moments[2 * n * width + lane], moments[(2 * n + 1) * width + lane]};
      };
      slope.add({moment(0), moment(1), moment(2)}, int(block * width + lane), t.setup.height, down[lane]);
    }
  }
  return slope;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(cross_all);
HWY_EXPORT(weigh_all);
HWY_EXPORT(sum_slope);

SpectrumTables::SpectrumTables(const reg::Plan& plan, const FrameTransform& transform)
    : transform(transform),
      folded_floats((plan.setup.width / 2 + 1) * transform.lanes),
      base(allocate(plan.setup.levels * transform.spectrum_floats * Index{sizeof(float)})),
      kernel_power(plan.kernel_power.empty() ? 0 : transform.spectrum_floats),
      ring_of(transform.blocks * folded_floats, plan.setup.rings),
      continues(ring_of.size()),
      run_ends(transform.blocks) {
  const reg::Setup& setup = plan.setup;
  const Index lanes = transform.lanes;
  for_each_item(setup.levels, [&](Index level) {
    float* values = reinterpret_cast<float*>(base.get()) + level * transform.spectrum_floats;
    transform.for_each_place([&](int bin, Index place) {
      values[place] = plan.base[level * setup.bins() + bin].re;
      values[place + lanes] = plan.base[level * setup.bins() + bin].im;
    });
  });
  if (!kernel_power.empty()) {
    transform.for_each_place([&](int bin, Index place) { kernel_power[place] = plan.kernel_power[bin]; });
  }
  for (Index ky = 0; ky < setup.height / 2; ++ky) {
    const std::uint16_t* rings = &plan.ring_of[ky * setup.width];
    for (Index kx = 0; kx < setup.width / 2; ++kx) {
      const Index place = kx * lanes + ky % lanes;
      ring_of[ky / lanes * folded_floats + place] = rings[kx];
      continues[ky / lanes * folded_floats + place] = float(kx > 0 && rings[kx] == rings[kx - 1]);
      if (rings[kx] != rings[kx + 1] && rings[kx] < setup.rings)
        run_ends[ky / lanes].push_back({int(place), rings[kx]});
    }
  }
}

void cross_with_base(const SpectrumTables& tables, const reg::Aim& aim, float* spectrum, std::span<reg::RingSums> sums,
                     reg::Complex* turns, float* scratch) {
  HWY_DYNAMIC_DISPATCH(cross_all)(tables, aim, spectrum, sums, turns, scratch);
}

void weigh_cross(const SpectrumTables& tables, const float* ring_weights, float pattern, float* spectrum) {
  HWY_DYNAMIC_DISPATCH(weigh_all)(tables, ring_weights, pattern, spectrum);
}

reg::Slope slope_at(const FrameTransform& transform, const float* spectrum, reg::Offset shift, reg::Complex* turns) {
  return HWY_DYNAMIC_DISPATCH(sum_slope)(transform, spectrum, shift, turns);
}

}  // namespace raymill::cpu
#endif
