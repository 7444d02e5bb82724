// The distance-driven model (De Man and Basu, 2004), which both directions and every back end evaluate.
//
// A view's rays cross the grid's planes along the axis that they follow most closely. In each plane a pixel has a
// footprint: a rectangle round its ray, as wide and high as the steps to its neighbours' rays. The pixel's value is the
// sum over planes of the volume's mean in that footprint, times the ray's length from one plane to the next.
//
// A plane's own axes are `across`, which columns step along, and `up`, which rows do. Lengths are voxels, and voxel j
// spans j - 1/2 to j + 1/2.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "core/portable.hpp"

namespace raymill::project {

inline constexpr int across = 0;
inline constexpr int up = 1;

// A CPU calls the library for `fmin` and `fmax`, and a GPU has an instruction for each.
#ifdef __CUDA_ARCH__
template <class Real>
RM_FN Real lesser(Real a, Real b) {
  return fmin(a, b);
}
template <class Real>
RM_FN Real greater(Real a, Real b) {
  return fmax(a, b);
}
RM_FN float saturated(float value) { return __saturatef(value); }
RM_FN float inverse(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));  // With no check for subnormal numbers.
  return value;
}
#else
template <class Real>
RM_FN Real lesser(Real a, Real b) {
  return a < b ? a : b;
}
template <class Real>
RM_FN Real greater(Real a, Real b) {
  return a > b ? a : b;
}
RM_FN float saturated(float value) { return lesser(greater(value, 0.0F), 1.0F); }
RM_FN float inverse(float value) { return 1 / value; }
#endif
RM_FN double inverse(double value) { return 1 / value; }

/// A linear function of a place on the detector.
template <class Real>
struct Form {
  Real constant;
  Real per_column;
  Real per_row;

  [[nodiscard]] RM_HD Real at(Real column, Real row) const { return constant + column * per_column + row * per_row; }
  [[nodiscard]] RM_HD Real step_for(int axis) const { return axis == across ? per_column : per_row; }
  [[nodiscard]] RM_HD Form plus(Real times, const Form& other) const {
    return {constant + times * other.constant, per_column + times * other.per_column, per_row + times * other.per_row};
  }
};

/// A footprint along one axis, as it changes from plane to plane. Its width has the sign of the pixels' step.
template <class Real>
struct Track {
  Real middle;
  Real slope;
  Real width;
  Real growth;

  [[nodiscard]] RM_HD Real middle_in(Real plane) const { return middle + plane * slope; }
  [[nodiscard]] RM_HD Real width_in(Real plane) const { return width + plane * growth; }
};

/// The rays of one view. Each meets plane k at (`start` + k `slope`) / `advance`.
template <class Real>
struct Beam {
  Form<Real> advance;  ///< Positive, and 1 for the middle pixel.
  std::array<Form<Real>, 2> start;
  std::array<Form<Real>, 2> slope;

  [[nodiscard]] RM_HD Track<Real> track(int axis, Real column, Real row) const {
    const Real scale = inverse(advance.at(column, row));
    const Real middle = start[axis].at(column, row) * scale;
    const Real drift = slope[axis].at(column, row) * scale;
    return {middle, drift, (start[axis].step_for(axis) - middle * advance.step_for(axis)) * scale,
            (slope[axis].step_for(axis) - drift * advance.step_for(axis)) * scale};
  }

  /// How far each ray passes from a voxel along one axis, times `advance`.
  [[nodiscard]] RM_HD Form<Real> miss(int axis, Real plane, Real voxel) const {
    return start[axis].plus(plane, slope[axis]).plus(-voxel, advance);
  }
};

/// How much of a footprint lies in a voxel whose middle is `distance` from its own. It is exact for a narrow footprint
/// that lies wholly inside.
RM_FN float overlap(float distance, float width) {
  return saturated(lesser(0.5F + 0.5F * width - fabsf(distance), width));
}

/// The pixels whose footprints may meet a voxel: those within a reach of where its middle falls.
template <class Real>
struct Shadow {
  std::array<Form<Real>, 2> miss;
  std::array<Real, 2> middle;  ///< Column and row.
  std::array<Real, 2> reach;
};

/// Of one voxel, or of a block that is `wide` by `high` about that place.
template <class Real>
RM_FN Shadow<Real> shadow_of(const Beam<Real>& beam, Real plane, Real voxel_across, Real voxel_up, Real wide = 1,
                             Real high = 1) {
  using std::abs;
  const Form<Real> a = beam.miss(across, plane, voxel_across);
  const Form<Real> b = beam.miss(up, plane, voxel_up);
  const Real scale = inverse(a.per_column * b.per_row - a.per_row * b.per_column);
  const Real column = (a.per_row * b.constant - b.per_row * a.constant) * scale;
  const Real row = (b.per_column * a.constant - a.per_column * b.constant) * scale;
  const Real advance = beam.advance.at(column, row);
  const Real miss_a = (wide * advance + abs(a.per_column)) * abs(scale) / 2;
  const Real miss_b = (high * advance + abs(b.per_row)) * abs(scale) / 2;
  const Real columns = abs(b.per_row) * miss_a + abs(a.per_row) * miss_b;
  const Real rows = abs(b.per_column) * miss_a + abs(a.per_column) * miss_b;
  // Footprints change in size by up to this share of `advance` within the shadow.
  const Real change = abs(beam.advance.per_column) * columns + abs(beam.advance.per_row) * rows;
  const Real slack = advance * inverse(greater(advance - 2 * change, advance / 64));
  return {{a, b}, {column, row}, {columns * slack, rows * slack}};
}

struct Span {
  int first;
  int count;  ///< Zero or less for none.
};

/// A shadow's columns or rows, without those that lie beyond the `size` at hand. Its origin is pixel `origin` of those.
RM_FN Span pixels_in(const Shadow<float>& shadow, int axis, int origin, int size) {
  const auto within = [](float pixel) { return lesser(greater(pixel, -1e9F), 1e9F); };
  const int first = std::max(int(ceilf(within(shadow.middle[axis] - shadow.reach[axis]))), -origin);
  const int last = std::min(int(floorf(within(shadow.middle[axis] + shadow.reach[axis]))), size - 1 - origin);
  return {first, last - first + 1};
}

/// A pixel's, with its middle counted from that of a shadow's voxel.
struct Footprint {
  float across;
  float up;
  float width;
  float height;
};

RM_FN Footprint footprint_of(const Shadow<float>& shadow, const Form<float>& advance, float column, float row) {
  const float scale = inverse(advance.at(column, row));
  const float miss_a = shadow.miss[across].at(column, row) * scale;
  const float miss_b = shadow.miss[up].at(column, row) * scale;
  return {miss_a, miss_b, fabsf(shadow.miss[across].per_column - miss_a * advance.per_column) * scale,
          fabsf(shadow.miss[up].per_row - miss_b * advance.per_row) * scale};
}

/// A position's whole part, kept where sums of such parts cannot overflow.
RM_FN int whole_part(double position) { return int(lesser(greater(floor(position), -5e8), 5e8)); }

/// A beam whose origins are one voxel and the pixel that sees it. Near those, float32 is exact enough at any size.
struct LocalBeam {
  Beam<float> beam;
  std::array<int, 2> pixel;
};

RM_FN LocalBeam localised(const Beam<double>& beam, const std::array<int, 3>& voxel) {
  const Shadow<double> shadow = shadow_of<double>(beam, voxel[0], voxel[1], voxel[2]);
  const int column = whole_part(shadow.middle[across]);
  const int row = whole_part(shadow.middle[up]);
  const auto moved = [&](const Form<double>& form) {
    return Form<float>{float(form.at(column, row)), float(form.per_column), float(form.per_row)};
  };
  return {{moved(beam.advance),
           {moved(shadow.miss[across]), moved(shadow.miss[up])},
           {moved(beam.slope[across]), moved(beam.slope[up])}},
          {column, row}};
}

/// The same for a track, over the few planes that follow one. Its width is positive.
struct LocalTrack {
  static constexpr int planes = 32;

  Track<float> track;
  int voxel;  ///< Its origin, counted from the first of the voxels at hand.
};

RM_FN LocalTrack localised(const Track<double>& track, int plane, int first_voxel) {
  const double middle = track.middle_in(plane) - first_voxel;
  const double width = track.width_in(plane);
  const int voxel = whole_part(middle);
  return {
      {float(middle - voxel), float(track.slope), float(fabs(width)), float(width < 0 ? -track.growth : track.growth)},
      voxel};
}

struct ViewRays {
  Beam<double> beam;
  std::array<Form<float>, 3> heading;  ///< A ray's step from plane to plane in the world, times `advance`.
  int number;

  /// From one plane to the next.
  [[nodiscard]] RM_HD float length(int column, int row) const {
    const auto squared = [&](const Form<float>& form) {
      const float part = form.at(float(column), float(row));
      return part * part;
    };
    return sqrtf(squared(heading[0]) + squared(heading[1]) + squared(heading[2])) / float(beam.advance.at(column, row));
  }
};

}  // namespace raymill::project
