// The distance-driven model (De Man and Basu, 2004), which both directions and every back end evaluate.
//
// A view's rays cross the grid's planes along the axis that they follow most closely. A plane's own axes are `across`,
// which columns step along, and `up`, which rows do. A column of the detector meets the plane in a straight strip, as
// wide as the step to the next column's. At each voxel's height, the volume has a mean across that strip. A pixel
// averages those means over the heights that it sees, and sums the planes, times the ray's length from one to the next.
//
// Lengths are voxels or pixels, and voxel j spans j - 1/2 to j + 1/2.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "core/extremes.hpp"

namespace raymill::project {

inline constexpr int across = 0;
inline constexpr int up = 1;

#ifdef __CUDA_ARCH__
RM_FN float saturated(float value) { return __saturatef(value); }
RM_FN float inverse(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));  // With no check for subnormal numbers.
  return value;
}
#else
RM_FN float saturated(float value) { return lesser(1.0F, greater(0.0F, value)); }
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
  [[nodiscard]] RM_HD Form plus(Real times, const Form& other) const {
    return {constant + times * other.constant, per_column + times * other.per_column, per_row + times * other.per_row};
  }
};

/// (`start` + t `rate`) / (1 + t `bend`): a place on one line, seen in perspective from a place t on another.
template <class Real>
struct Ratio {
  Real start;
  Real rate;
  Real bend;

  [[nodiscard]] RM_HD Real divisor(Real t) const { return 1 + t * bend; }
  [[nodiscard]] RM_HD Real at(Real t) const { return (start + t * rate) * inverse(divisor(t)); }

  /// The change from t to t + 1, times the divisors at both.
  [[nodiscard]] RM_HD Real steepness() const { return rate - start * bend; }

  /// Gives `at(t + along) + more`.
  [[nodiscard]] RM_HD Ratio moved(Real along, Real more) const {
    const Real scale = inverse(divisor(along));
    return {(start + along * rate) * scale + more, (rate + more * bend) * scale, bend * scale};
  }
};

/// A column's rays in one plane. Each member is a function of height, and the width is positive wherever rays go.
template <class Real>
struct Strip {
  Real middle;
  Real shear;
  Real width;
  Real growth;
  Ratio<Real> row;
};

/// A view's rays in one plane. Each meets it at `place` / `advance`.
template <class Real>
struct Section {
  Form<Real> advance;
  std::array<Form<Real>, 2> place;

  [[nodiscard]] RM_HD Real at(int axis, Real column, Real row) const {
    return place[axis].at(column, row) * inverse(advance.at(column, row));
  }

  /// With places counted from that voxel.
  [[nodiscard]] RM_HD Section about(Real voxel_across, Real voxel_up) const {
    return {advance, {place[across].plus(-voxel_across, advance), place[up].plus(-voxel_up, advance)}};
  }

  /// With pixels counted from that one. Near both origins, float32 is exact enough at any size.
  [[nodiscard]] RM_HD Section<float> seen_from(Real column, Real row) const {
    const auto moved = [&](const Form<Real>& form) {
      return Form<float>{float(form.at(column, row)), float(form.per_column), float(form.per_row)};
    };
    return {moved(advance), {moved(place[across]), moved(place[up])}};
  }

  /// How fast a column's rays rise with the row, times the square of `advance`.
  [[nodiscard]] RM_HD Real rise(Real column) const {
    return advance.at(column, 0) * place[up].per_row - advance.per_row * place[up].at(column, 0);
  }

  [[nodiscard]] RM_HD Strip<Real> strip(Real column) const {
    const auto& [a, b] = place;
    const Real a_here = a.at(column, 0);
    const Real b_here = b.at(column, 0);
    const Real advance_here = advance.at(column, 0);
    const Real middle = a_here * b.per_row - a.per_row * b_here;
    const Real area = advance_here * (a.per_column * b.per_row - a.per_row * b.per_column) -
                      advance.per_column * middle + advance.per_row * (a_here * b.per_column - a.per_column * b_here);
    const Real per_rise = inverse(rise(column));
    const Real gauge = std::abs(area * per_rise) * per_rise;
    const Real per_step = inverse(b.per_row);
    return {middle * per_rise,
            (a.per_row * advance_here - a_here * advance.per_row) * per_rise,
            gauge * b.per_row,
            -gauge * advance.per_row,
            {-b_here * per_step, advance_here * per_step, -advance.per_row * per_step}};
  }
};

/// The rays of one view. Each meets plane k at (`start` + k `slope`) / `advance`.
template <class Real>
struct Beam {
  Form<Real> advance;  ///< Positive, and 1 for the middle pixel.
  std::array<Form<Real>, 2> start;
  std::array<Form<Real>, 2> slope;

  [[nodiscard]] RM_HD Section<Real> section(Real plane) const {
    return {advance, {start[across].plus(plane, slope[across]), start[up].plus(plane, slope[up])}};
  }
};

/// The pixels that may see a block of voxels: those within a reach of where its middle falls.
struct Shadow {
  std::array<double, 2> middle;  ///< Column and row.
  std::array<double, 2> reach;
};

/// Of a block that is `wide` by `high` about the section's origin.
RM_FN Shadow shadow_of(const Section<double>& section, double wide, double high) {
  const auto& [a, b] = section.place;
  const double scale = 1 / (a.per_column * b.per_row - a.per_row * b.per_column);
  const double column = (a.per_row * b.constant - b.per_row * a.constant) * scale;
  const double row = (b.per_column * a.constant - a.per_column * b.constant) * scale;
  const double advance = section.advance.at(column, row);
  const double columns = (fabs(b.per_row) * wide + fabs(a.per_row) * (high - 1)) * fabs(advance * scale) / 2 + 0.5;
  const double rows = (fabs(b.per_column) * columns + high * advance / 2) / fabs(b.per_row) + 0.5;
  // Perspective changes sizes by up to this share of `advance` within the shadow.
  const double change = fabs(section.advance.per_column) * columns + fabs(section.advance.per_row) * rows;
  const double slack = advance / greater(advance / 64, advance - 2 * change);
  return {{column, row}, {columns * slack, rows * slack}};
}

/// A position's whole part, kept where sums of such parts cannot overflow.
RM_FN int whole_part(double position) { return int(lesser(5e8, greater(-5e8, floor(position)))); }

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
