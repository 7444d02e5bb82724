#include "registration/cpu/spectrum.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <utility>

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

HWY_INLINE auto rings_at(const std::uint16_t* place) {
  return hn::PromoteTo(wide_int, hn::LoadU(hn::Rebind<std::uint16_t, decltype(wide)>(), place));
}

/// The rings of neighbouring rows mostly lie within a vector's length, and a shuffle is far quicker than a gather.
HWY_INLINE Vector weights_at(const std::uint16_t* place, const float* ring_weights) {
  const auto rings = rings_at(place);
  const auto beyond_first = rings - hn::Set(wide_int, place[0]);
  if (!hn::AllTrue(wide_int, hn::And(beyond_first, hn::Set(wide_int, width - 1)) == beyond_first)) {
    return hn::GatherIndex(wide, ring_weights, rings);
  }
  return hn::TableLookupLanes(hn::LoadU(wide, ring_weights + place[0]), hn::IndicesFromVec(wide, beyond_first));
}

/// Keeps, for each row of a block, sums that start again with each ring.
template <bool KnowsShift>
struct RunningSums {
  HWY_INLINE void add(const CrossedBlock& block, Index kx, const Complexes& turn, Vector is_corner) {
    const Complexes frame = load(block.frame + 2 * kx * width);
    const Complexes cross = times(frame, load(block.base + 2 * kx * width));
    store(cross, block.cross + 2 * kx * width);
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
HWY_INLINE void cross_block(const SpectrumTables& tables, const CrossedBlock block, const Turns& turns,
                            std::span<reg::RingSums> sums, float* runs) {
  const reg::Setup setup = tables.transform.setup;
  const Index folded = tables.folded_floats;
  const std::uint16_t* rings = &tables.ring_of[block.number * folded];
  const reg::Complex* along_x = turns.along_x;
  const Vector zero = hn::Zero(wide);
  Complexes turn_y{zero, zero};
  if (KnowsShift) {
    hn::LoadInterleaved2(wide, reinterpret_cast<const float*>(turns.along_y + block.number * width), turn_y.re,
                         turn_y.im);
  }

  RunningSums<KnowsShift> run{zero, zero, zero, zero, zero};
  Vector last_ring = zero;
  for (Index kx = 0; kx < setup.width / 2; ++kx) {
    const Vector ring = hn::ConvertTo(wide, rings_at(rings + kx * width));
    const auto continues = ring == std::exchange(last_ring, ring);
    const Vector is_corner = hn::IfThenElseZero(ring >= hn::Set(wide, float(setup.first_corner)), hn::Set(wide, 1));
    run.power = hn::IfThenElseZero(continues, run.power);
    run.aligned = hn::IfThenElseZero(continues, run.aligned);
    run.turned = hn::IfThenElseZero(continues, run.turned);
    run.add(block, kx, times(turn_y, spread(along_x[kx])), is_corner);
    if (kx > 0) run.add(block, setup.width - kx, times(turn_y, spread(conjugate(along_x[kx]))), is_corner);
    hn::StoreU(run.power, wide, runs + kx * width);
    if (KnowsShift) hn::StoreU(run.aligned, wide, runs + folded + kx * width);
    if (KnowsShift) hn::StoreU(run.turned, wide, runs + 2 * folded + kx * width);
  }
  store({zero, zero}, block.cross + setup.width * width);
  std::ranges::fill(sums, reg::RingSums{});
  for (const auto [place, ring] : tables.run_ends[block.number]) {
    sums[ring].power += runs[place];
    if (KnowsShift) sums[ring].aligned += runs[folded + place];
    if (KnowsShift) sums[ring].turned += runs[2 * folded + place];
  }
  sums[setup.first_corner].real = hn::GetLane(hn::SumOfLanes(wide, run.real));
  sums[setup.first_corner].squares = hn::GetLane(hn::SumOfLanes(wide, run.squares));
}

void cross_one(const SpectrumTables& tables, const CrossedBlock& block, bool knows_shift, const Turns& turns,
               std::span<reg::RingSums> sums, float* scratch) {
  if (knows_shift) return cross_block<true>(tables, block, turns, sums, scratch);
  cross_block<false>(tables, block, turns, sums, scratch);
  const reg::Setup& setup = tables.transform.setup;
  for (Index at = 0; setup.recipe == Recipe::plain && at < 2 * setup.width * width; at += 2 * width) {
    for (float* re = block.cross + at; re < block.cross + at + width; ++re) {
      const reg::Complex unit = reg::whitened({re[0], re[width]});
      re[0] = unit.re;
      re[width] = unit.im;
    }
  }
}

void weigh_one(const SpectrumTables& tables, const float* ring_weights, float pattern, Index block, float* spectrum) {
  const FrameTransform& t = tables.transform;
  const float* kernel = tables.kernel_power.empty() ? nullptr : &tables.kernel_power[block * t.block_floats];
  float* values = spectrum + block * t.block_floats;
  const Index half = t.setup.width / 2;
  const std::uint16_t* rings = &tables.ring_of[block * tables.folded_floats];
  const auto weigh = [&](Index kx, Vector weight) HWY_ATTR {
    const Index place = 2 * kx * width;
    if (kernel != nullptr) weight *= hn::LoadU(wide, kernel + place);
    const Complexes cross = load(values + place);
    store({(cross.re - hn::Set(wide, pattern)) * weight, cross.im * weight}, values + place);
  };
  for (Index kx = 0; kx < half; ++kx) {
    const Vector weight = weights_at(rings + kx * width, ring_weights);
    weigh(kx, weight);
    if (kx > 0) weigh(2 * half - kx, weight);
  }
}

reg::Slope slope_of_one(const FrameTransform& t, const float* spectrum, Index block, const Turns& turns) {
  const int half = t.setup.width / 2;
  const float omega_step = reg::two_pi / float(t.setup.width);
  const float* values = spectrum + block * t.block_floats;
  Complexes plain = load(values);
  Complexes first = spread({});
  Complexes second = first;
  for (Index kx = 1; kx < half; ++kx) {
    const reg::Complex turn = turns.along_x[kx];
    const Complexes ahead = times(load(values + 2 * kx * width), spread(turn));
    const Complexes behind = times(load(values + 2 * (2 * half - kx) * width), spread(conjugate(turn)));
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
  reg::Slope slope;
  for (Index lane = 0; lane < width; ++lane) {
    const auto moment = [&](Index n) {
      return reg::Complex{moments[2 * n * width + lane], moments[(2 * n + 1) * width + lane]};
    };
    const Index ky = block * width + lane;
    slope.add({moment(0), moment(1), moment(2)}, int(ky), t.setup.height, turns.along_y[ky]);
  }
  return slope;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(cross_one);
HWY_EXPORT(weigh_one);
HWY_EXPORT(slope_of_one);

SpectrumTables::SpectrumTables(const reg::Plan& plan)
    : transform(plan.setup, plan.calibration.weights),
      folded_floats(plan.setup.width / 2 * transform.lanes),
      kernel_power(plan.kernel_power.empty() ? 0 : transform.frame_floats),
      ring_of(transform.blocks * folded_floats),
      run_ends(transform.blocks) {
  const reg::Setup& setup = plan.setup;
  const Index lanes = transform.lanes;
  for_each_item(transform.blocks, [&](Index block) {
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index ky = block * lanes + lane;
      int next = reg::ring_at(setup, ky, 0);
      for (Index kx = 0; kx < setup.width / 2; ++kx) {
        const int ring = std::exchange(next, reg::ring_at(setup, ky, kx + 1));
        ring_of[block * folded_floats + kx * lanes + lane] = ring;
        if (ring != next && ring < setup.rings) run_ends[block].push_back({int(kx * lanes + lane), ring});
      }
    }
    if (kernel_power.empty()) return;
    transform.for_each_place(block, [&](Index bin, Index place) { kernel_power[place] = plan.kernel_power[bin]; });
  });
}

void Turns::aim(const FrameTransform& transform, reg::Offset shift) const {
  const auto fill = [](float by, int length, Index count, reg::Complex* turns) {
    const std::complex<double> step = std::polar(1.0, 2 * M_PI * by / length);
    std::complex<double> turn = 1;
    for (Index k = 0; k < count; ++k, turn *= step) turns[k] = {float(turn.real()), float(turn.imag())};
  };
  fill(shift.y, transform.setup.height, transform.blocks * transform.lanes, along_y);
  fill(shift.x, transform.setup.width, transform.setup.width / 2, along_x);
}

void cross_with_base(const SpectrumTables& tables, const CrossedBlock& block, bool knows_shift, const Turns& turns,
                     std::span<reg::RingSums> sums, float* scratch) {
  HWY_DYNAMIC_DISPATCH(cross_one)(tables, block, knows_shift, turns, sums, scratch);
}

void weigh_cross(const SpectrumTables& tables, const float* ring_weights, float pattern, Index block, float* spectrum) {
  HWY_DYNAMIC_DISPATCH(weigh_one)(tables, ring_weights, pattern, block, spectrum);
}

reg::Slope slope_of(const FrameTransform& transform, const float* spectrum, Index block, const Turns& turns) {
  return HWY_DYNAMIC_DISPATCH(slope_of_one)(transform, spectrum, block, turns);
}

}  // namespace raymill::cpu
#endif
