// Sweeps that are not level work a strip at a time, in two stages that meet at the voxels' heights. Going forward they
// take means across the strip, and then share those among rows. Going back they sum rows, and spread the sums across.
//
// Here cell j of the input, and voxel j, span j to j + 1. They count from the middle of the work at hand, which halves
// the error of float32 positions.
#pragma once

#include "project/sweep.hpp"

namespace raymill::project {

/// Where a strip lies across the voxels, at each whole height.
struct Sides {
  float low;
  float slope;
  float width;
  float growth;

  template <Kind K>
  RM_HD static Sides of(const Strip<float>& strip) {
    if constexpr (K != Kind::general) return {strip.middle + (1 - strip.width) / 2, 0, strip.width, 0};
    return {strip.middle + (1 - strip.width) / 2, strip.shear - strip.growth / 2, strip.width, strip.growth};
  }

  [[nodiscard]] RM_HD float low_at(float height) const { return low + height * slope; }
  [[nodiscard]] RM_HD float width_at(float height) const { return width + height * growth; }

  // Each over the heights from one to the other.
  [[nodiscard]] RM_HD float least(float bottom, float top) const { return lesser(low_at(bottom), low_at(top)); }
  [[nodiscard]] RM_HD float most(float bottom, float top) const {
    return greater(low_at(bottom) + width_at(bottom), low_at(top) + width_at(top));
  }
};

/// `count` cells from the middle one's point of view.
struct Run {
  int count;

  [[nodiscard]] RM_HD int before() const { return count / 2; }
  [[nodiscard]] RM_HD float first() const { return float(-before()); }
  [[nodiscard]] RM_HD float end() const { return float(count - before()); }
  [[nodiscard]] RM_HD float last() const { return end() - 1; }
};

/// What some heights of one plane add to a run of a column's rows.
struct ForwardStrip {
  static constexpr int most_heights = 384;

  const float* cells;  ///< The lowest of those heights, in the plane's first line.
  int line;            ///< The origin of `sides`.
  int heights;
  Sides sides;
  Ratio<float> row;  ///< At a height.
  float tallest;     ///< Of the rows, in voxels.

  /// From a row's middle to the edge that sees lower.
  [[nodiscard]] RM_HD float to_lower_edge() const { return row.steepness() > 0 ? -0.5F : 0.5F; }
  [[nodiscard]] RM_HD float height_of(float place) const {
    return (place - row.start) * inverse(row.rate - place * row.bend);
  }
};

/// A run of rows in one plane.
class Crossing {
 public:
  RM_HD Crossing(const Sweep& sweep, const Place& start, Run rows, int source)
      : section_(sweep.to.views[start[0]].beam.section(sweep.from.first[0] + source)),
        column_(sweep.to.first[1] + start[1]),
        row_(sweep.to.first[2] + start[2] + rows.before()),
        rows_(rows),
        source_(source) {
    const double one_end = section_.at(up, column_, row_ + rows.first() - 0.5);
    const double other_end = section_.at(up, column_, row_ + rows.end() - 0.5);
    bottom_ = std::max(whole_part(lesser(one_end, other_end) + 0.5) - sweep.from.first[2], 0);
    top_ = std::min(whole_part(greater(one_end, other_end) + 1.5) - sweep.from.first[2], sweep.from.size[2]);
  }

  /// Into which its heights are cut. Zero or less for none.
  [[nodiscard]] RM_HD int strips() const {
    return (top_ - bottom_ + ForwardStrip::most_heights - 1) / ForwardStrip::most_heights;
  }

  /// It has no heights if it passes beside the voxels.
  template <Kind K>
  [[nodiscard]] RM_HD ForwardStrip strip(const Sweep& sweep, int number) const {
    const int bottom = bottom_ + number * ForwardStrip::most_heights;
    const Run heights{std::min(top_ - bottom, int{ForwardStrip::most_heights})};
    const int voxel = whole_part(section_.at(across, column_, row_));
    const Strip<float> exact =
        section_.about(voxel, sweep.from.first[2] + bottom + heights.before()).seen_from(column_, row_).strip(0);
    ForwardStrip strip{.cells = sweep.packed.line(source_ * sweep.from.size[1]) + Packed::padding + bottom,
                       .line = voxel - sweep.from.first[1],
                       .sides = Sides::of<K>(exact),
                       .row = exact.row.moved(-0.5F, 0)};
    const auto height = [&](float row) { return fabsf(strip.height_of(row + 0.5F) - strip.height_of(row - 0.5F)); };
    strip.tallest = greater(height(rows_.first()), height(rows_.last()));

    const auto [start, end] = std::array{float(-strip.line), float(sweep.from.size[1] - strip.line)};
    const float least = strip.sides.least(heights.first(), heights.last());
    if (strip.sides.most(heights.first(), heights.last()) > start && least < end) strip.heights = heights.count;
    return strip;
  }

 private:
  Section<double> section_;
  double column_;
  double row_;
  Run rows_;
  int source_;
  int bottom_;
  int top_;
};

/// Voxels of one plane.
struct Patch {
  Place corner;
  Run lines;
  Run heights;
};

/// What one column adds to a patch.
struct BackStrip {
  const float* cells;  ///< The column's first row.
  int origin;          ///< The row that `row` counts from.
  bool is_seen;        ///< False if it misses the patch, or its rows do.
  Sides sides;
  Ratio<float> row;  ///< Where a height's rows begin.
  float most_rows;   ///< That one height takes.

  /// From the divisor where a height's rows begin to that where they end.
  [[nodiscard]] RM_HD float divisor_step() const { return row.steepness() > 0 ? row.bend : -row.bend; }
};

/// The columns of one view that may see a patch.
class Band {
 public:
  Band() = default;  ///< `Band()` has no strips.

  RM_HD Band(const Sweep& sweep, const Patch& patch, int source) {
    const auto [plane, line, height] = sweep.to.in_whole(patch.corner);
    const Section<double> section = sweep.from.views[source].beam.section(plane).about(line + patch.lines.before(),
                                                                                       height + patch.heights.before());
    const auto [middle, reach] = shadow_of(section, 2 * patch.lines.before() + 1, 2 * patch.heights.before() + 1);
    const int column = whole_part(middle[across]);
    const int row = whole_part(middle[up]);
    const int first = std::max(whole_part(middle[across] - reach[across]) + 1 - sweep.from.first[1], 0);
    const int end = std::min(whole_part(middle[across] + reach[across]) + 1 - sweep.from.first[1], sweep.from.size[1]);
    section_ = section.seen_from(column, row);
    strips_ = std::max(end - first, 0);
    first_column_ = sweep.from.first[1] + first - column;
    first_line_ = source * sweep.from.size[1] + first;
    origin_ = row - sweep.from.first[2];
  }

  [[nodiscard]] RM_HD int strips() const { return strips_; }

  template <Kind K>
  [[nodiscard]] RM_HD BackStrip strip(const Sweep& sweep, const Patch& patch, int number) const {
    const Strip<float> exact = section_.strip(float(first_column_ + number));
    const bool rises = exact.row.steepness() > 0;
    BackStrip strip{.cells = sweep.packed.line(first_line_ + number) + Packed::padding,
                    .origin = origin_,
                    .sides = Sides::of<K>(exact),
                    .row = exact.row.moved(rises ? -0.5F : 0.5F, 0.5F),
                    .most_rows = float(sweep.packed.cells)};
    const float bottom = patch.heights.first();
    const float top = patch.heights.last();
    strip.is_seen =
        strip.sides.most(bottom, top) > patch.lines.first() && strip.sides.least(bottom, top) < patch.lines.end();
    // Otherwise one end of the strip lies behind the source, and any row may see the rest.
    if (const float least = lesser(exact.row.divisor(bottom - 0.5F), exact.row.divisor(top + 0.5F)); least > 0) {
      strip.most_rows = fabsf(exact.row.steepness()) * inverse(least * (least + fabsf(exact.row.bend)));
      const float one_end = exact.row.at(bottom - 0.5F) + 0.5F;
      const float other_end = exact.row.at(top + 0.5F) + 0.5F;
      strip.is_seen = strip.is_seen && greater(one_end, other_end) > float(-origin_) &&
                      lesser(one_end, other_end) < float(sweep.packed.cells - origin_);
    }
    return strip;
  }

 private:
  Section<float> section_;
  int strips_;
  int first_column_;
  int first_line_;
  int origin_;
};

/// How many cells an interval of up to this length can meet, in a line of `count` between zeros. It is over 3 for any
/// length over 2.
RM_FN int taps_for(float length, int count) { return int(lesser(float(count + 3), ceilf(length) + 1)); }

}  // namespace raymill::project
