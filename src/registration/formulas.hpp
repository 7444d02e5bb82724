// The mathematics of matching a frame with a base. A spectrum holds the rows ky = 0 to height / 2 - 1, each with all
// kx in the FFT's order; the other rows mirror these.
#pragma once

#include <cmath>

#include "core/portable.hpp"
#include "raymill/shift.hpp"

namespace raymill::reg {

inline constexpr float two_pi = 6.2831853F;
inline constexpr int newton_steps = 2;

struct alignas(8) Complex {
  float re = 0;
  float im = 0;
};

RM_FN Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
RM_FN Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
RM_FN Complex operator*(Complex a, float b) { return {a.re * b, a.im * b}; }
RM_FN Complex operator*(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
RM_FN Complex conjugate(Complex a) { return {a.re, -a.im}; }
RM_FN float power_of(Complex a) { return a.re * a.re + a.im * a.im; }

RM_FN Complex phasor(float turns) {
  const float angle = two_pi * (turns - rintf(turns));
  return {cosf(angle), sinf(angle)};
}

RM_FN float clamped(float value, float least, float most) { return fminf(fmaxf(value, least), most); }

/// The frequency, or the shift, that an index of a transform stands for.
RM_FN int signed_index(int index, int length) { return 2 * index < length ? index : index - length; }

struct Offset {
  float y = 0;
  float x = 0;
};

/// What all kernels know of a job.
struct Setup {
  int rows = 0;
  int columns = 0;
  int height = 0;  ///< Of the transform, which pads the windowed frame with zeros.
  int width = 0;
  int rings = 0;         ///< One more, of weight zero, takes the bins that are left out.
  int first_corner = 0;  ///< The first ring beyond half a cycle a pixel.
  int levels = 1;        ///< Of the window's margin: none, and then ever wider ones.
  Recipe recipe = Recipe::precise;
  float max_shift = 0;
  float min_confidence = 0;
  float least_power = 0;  ///< The mean over a spectrum, below which a frame may hold only stray counts.

  [[nodiscard]] RM_HD int bins() const { return height / 2 * width; }

  /// A little beyond the largest shift, so that a peak on the limit can be told from the flank of one outside.
  [[nodiscard]] RM_HD bool searches(int index, int length) const {
    return fabsf(float(signed_index(index, length))) <= max_shift + 2;
  }
};

/// Anscombe's transform, which evens out counting noise, continued through zero as an odd function.
RM_FN float stabilised(float counts) { return copysignf(sqrtf(fabsf(counts) + 0.375F) - 0.61237244F, counts); }

// ---- Windows ----

inline constexpr float first_margin = 8;

struct Window {
  float centre = 0;
  float half_width = 0;
  float taper = 1;
  int length = 0;

  RM_HD float operator()(int i) const {
    const float sine = sinf(two_pi / 4 * clamped((half_width - fabsf(float(i) - centre)) / taper, 0, 1));
    return i < length ? sine * sine : 0;
  }
};

RM_FN float taper_for(float length) { return fminf(24, length / 4); }

RM_FN Window window_along(int length, Recipe recipe, int level, float shift) {
  const auto size = float(length);
  const float middle = (size - 1) / 2;
  if (recipe == Recipe::plain) return {middle, middle, middle, length};
  const float margin = level == 0 ? 0 : fminf(first_margin * float(1 << (level - 1)), size / (level == 1 ? 8.F : 4.F));
  return {middle + shift, size / 2 - margin, taper_for(size), length};
}

/// Where the window lies for one transform of a frame.
struct Aim {
  int level = 0;
  Offset shift;

  [[nodiscard]] RM_HD Window along_y(const Setup& s) const { return window_along(s.rows, s.recipe, level, shift.y); }
  [[nodiscard]] RM_HD Window along_x(const Setup& s) const { return window_along(s.columns, s.recipe, level, shift.x); }
};

/// The narrowest margin within which the window can follow the shift.
RM_FN Aim aim_at(const Setup& setup, Offset shift) {
  const float reach = fmaxf(fabsf(shift.y), fabsf(shift.x));
  int level = 1;
  while (level + 1 < setup.levels && first_margin * float(1 << (level - 1)) < reach) ++level;
  return {level, shift};
}

// ---- The weights of the rings ----

RM_FN Complex whitened(Complex cross) {
  const Complex small = cross * 1e-6F;  // So that its square is finite.
  return small * (1 / sqrtf(power_of(small) + 1e-36F));
}

struct BaseRing {
  float bins = 1;
  float power = 0;  ///< The mean.
};

/// Sums over a ring. Of the last two, only the total over the corners matters.
struct RingSums {
  float power = 0;    ///< Of the frame.
  float aligned = 0;  ///< Re(cross exp(i w.d)), where the window follows a shift d.
  float turned = 0;   ///< Re exp(i w.d), likewise.
  float real = 0;     ///< Re cross.
  float squares = 0;  ///< Of Re cross.

  RM_HD void operator+=(const RingSums& other) {
    power += other.power;
    aligned += other.aligned;
    turned += other.turned;
    real += other.real;
    squares += other.squares;
  }
};

RM_FN float ring_scale(const RingSums& sums, const BaseRing& base) {
  return sqrtf(sums.power / base.bins) * sqrtf(base.power) + 1e-30F;
}

struct SpectrumSums {
  RingSums corners;
  float corner_bins = 0;
  float base_corner_power = 0;
  float power = 0;
  float scale = 0;
  float bins = 0;

  RM_HD void add(const RingSums& sums, const BaseRing& base, bool is_corner) {
    power += sums.power;
    scale += ring_scale(sums, base) * base.bins;
    bins += base.bins;
    if (!is_corner) return;
    corners += sums;
    corner_bins += base.bins;
    base_corner_power += base.power * base.bins;
  }

  RM_HD void operator+=(const SpectrumSums& other) {
    corners += other.corners;
    corner_bins += other.corner_bins;
    base_corner_power += other.base_corner_power;
    power += other.power;
    scale += other.scale;
    bins += other.bins;
  }
};

/// The constant that a pattern fixed to the detector adds to the cross-spectrum. A frame that shares even its noise
/// with the base is the base, and has none.
RM_FN float fixed_pattern(const Setup& setup, const SpectrumSums& all) {
  const float mean = all.corners.real / all.corner_bins;
  const float variance = all.corners.squares / all.corner_bins - mean * mean;
  const bool is_base = all.corners.real > 0.9999F * sqrtf(all.corners.power) * sqrtf(all.base_corner_power);
  return setup.recipe != Recipe::plain && !is_base && mean > 3 * sqrtf(variance / all.corner_bins) ? mean : 0;
}

/// Counts that are few and bear no relation to each other have a low, flat spectrum.
RM_FN bool is_stray(const Setup& setup, const SpectrumSums& all) {
  const float nearly_flat = 1.1F * all.corners.power / all.corner_bins + 1;  // Two may touch by chance.
  return all.power / all.bins < fminf(setup.least_power, nearly_flat);
}

/// By the ring's coherence, which is predicted from the noise floor at first and measured once the shift is known.
RM_FN float ring_weight(const Setup& setup, const RingSums& sums, const BaseRing& base, const SpectrumSums& all,
                        bool knows_shift) {
  if (setup.recipe == Recipe::plain) return 1;
  if (is_stray(setup, all)) return 0;
  const float scale = ring_scale(sums, base);
  const auto signal = [&](float corners, float ring) {
    return fmaxf(1 - corners / all.corner_bins / (ring + 1e-30F), 0);
  };
  const float coherence =
      knows_shift
          ? clamped((sums.aligned - fixed_pattern(setup, all) * sums.turned) / base.bins / scale, -1, 1)
          : sqrtf(signal(all.corners.power, sums.power / base.bins) * signal(all.base_corner_power, base.power));
  const float beyond_chance = coherence - 2 * (1 - coherence * coherence) / sqrtf(base.bins);
  const float trusted = clamped(beyond_chance, 0.001F, knows_shift ? 0.9999F : 0.85F);
  return trusted / (1 - trusted * trusted) / (scale + 0.01F * all.scale / all.bins);
}

// ---- The peak ----

/// The highest sample of the correlation, and its four neighbours.
struct Summit {
  int y = 0;
  int x = 0;
  float value = 0;
  float above = 0;
  float below = 0;
  float left = 0;
  float right = 0;
};

RM_FN float parabola_top(float before, float middle, float after) {
  return clamped((after - before) / (2 * (2 * middle - before - after) + 1e-30F), -0.5F, 0.5F);
}

RM_FN Offset shift_at(const Setup& setup, const Summit& top) {
  return {float(signed_index(top.y, setup.height)) + parabola_top(top.above, top.value, top.below),
          float(signed_index(top.x, setup.width)) + parabola_top(top.left, top.value, top.right)};
}

RM_FN float confidence_of(const Setup& setup, float peak, float squares) {
  return squares > 0 ? fmaxf(peak, 0) / sqrtf(squares / float(setup.height * setup.width)) : 0;
}

/// Sums along a row of the weighted cross-spectrum, turned by the shift in x, times 1, wx and wx^2.
struct RowMoments {
  Complex plain;
  Complex first;
  Complex second;
};

/// The slope and curvature of the continuous correlation, both negated.
struct Slope {
  float y = 0;
  float x = 0;
  float yy = 0;
  float yx = 0;
  float xx = 0;

  /// `turn` is the row's phase under the shift in y.
  RM_HD void add(const RowMoments& row, int ky, int height, Complex turn) {
    const float omega = two_pi * float(ky) / float(height);
    turn = turn * (ky == 0 ? 1.F : 2.F);  // For the mirrored row.
    const Complex plain = row.plain * turn;
    const Complex first = row.first * turn;
    *this += {omega * plain.im, first.im, omega * omega * plain.re, omega * first.re, (row.second * turn).re};
  }

  RM_HD void operator+=(const Slope& other) {
    y += other.y;
    x += other.x;
    yy += other.yy;
    yx += other.yx;
    xx += other.xx;
  }
};

/// Stays put where the surface is no hilltop.
RM_FN Offset newton_step(Offset shift, const Slope& s) {
  const float determinant = s.yy * s.xx - s.yx * s.yx;
  if (!(s.yy > 0 && determinant > 0)) return shift;
  return {shift.y - clamped((s.xx * s.y - s.yx * s.x) / determinant, -0.5F, 0.5F),
          shift.x - clamped((s.yy * s.x - s.yx * s.y) / determinant, -0.5F, 0.5F)};
}

RM_FN FrameShift verdict(const Setup& setup, Offset shift, float confidence, bool is_blank) {
  if (is_blank) return {NAN, NAN, 0, ShiftFlag::blank};
  if (!(confidence >= setup.min_confidence)) return {NAN, NAN, confidence, ShiftFlag::no_match};
  if (!(fmaxf(fabsf(shift.y), fabsf(shift.x)) <= setup.max_shift)) return {NAN, NAN, confidence, ShiftFlag::too_far};
  return {shift.y, shift.x, confidence, ShiftFlag::good};
}

}  // namespace raymill::reg
