// One launch of a kernel. Both directions gather: each value of the output is summed by one thread in a fixed order,
// from a packed copy of the input.
#pragma once

#include "core/box.hpp"
#include "core/whole_bias.hpp"
#include "project/formulas.hpp"

namespace raymill::project {

using Place = std::array<int, 3>;

enum class Direction : std::uint8_t { forward, back };

/// How much of the model the geometry lets the kernels share.
enum class Kind : std::uint8_t {
  level,    ///< Parallel rays, with each row in its own slice: all slices have the same weights.
  upright,  ///< Strips are upright, with rows at equal steps.
  fan,      ///< One strip in each plane, which sees the one line of voxels there.
  general
};

/// A box of the volume as (plane, across, up), or of the projections as (view, column, row). Kernels call these axes
/// outer, middle and inner, and count from the box's corner.
template <class T>
struct Side {
  T* data;
  std::array<Index, 3> strides;
  std::array<int, 3> first;  ///< Where `data` lies in the whole array.
  std::array<int, 3> size;
  const ViewRays* views;  ///< For projections, the view at each outer index. Null for the volume.

  RM_HD T& operator()(int outer, int middle, int inner) const {
    const int frame = views == nullptr ? outer : views[outer].number - first[0];
    return data[frame * strides[0] + middle * strides[1] + inner * strides[2]];
  }

  [[nodiscard]] RM_HD std::array<int, 3> in_whole(const std::array<int, 3>& place) const {
    return {first[0] + place[0], first[1] + place[1], first[2] + place[2]};
  }

  [[nodiscard]] Side part(const Range& outer) const {
    Side side = *this;
    side.size[0] = int(outer.size());
    if (views != nullptr) {
      side.views += outer.begin;
    } else {
      side.data += outer.begin * strides[0];
      side.first[0] += int(outer.begin);
    }
    return side;
  }
};

/// The input's copy: lines of cells, each of `lanes` slices, with zeros at both ends of a line.
/// A level line runs along the middle axis, and those of the first `lanes` slices come first. Others run along the
/// inner axis.
struct Packed {
  static constexpr int padding = 4;  ///< Enough for three taps from a line's end, in whole loads of four.

  float* data;
  int lanes;
  int cells;

  [[nodiscard]] RM_HD int pitch() const { return cells + 2 * padding; }

  /// Where a line's padding starts.
  [[nodiscard]] RM_HD float* line(int number) const { return data + Index{number} * pitch() * lanes; }
};

struct Sweep {
  Kind kind;
  Direction direction;
  Side<const float> from;
  Side<float> to;
  Packed packed;
  float pixel;  ///< Its size, for a level sweep.

  /// What the packed copy holds there, which may be in its padding.
  [[nodiscard]] RM_HD float input(int outer, int middle, int inner) const {
    if (middle < 0 || middle >= from.size[1] || inner < 0 || inner >= from.size[2]) return 0;
    return from(outer, middle, inner) * length_at(from, outer, middle, inner);
  }

  [[nodiscard]] RM_HD bool has_output(int middle, int inner) const { return middle < to.size[1] && inner < to.size[2]; }

  RM_HD void add_to_output(int outer, int middle, int inner, float sum) const {
    to(outer, middle, inner) += sum * length_at(to, outer, middle, inner);
  }

  /// Level weights have the ray's length in them already.
  template <class T>
  [[nodiscard]] RM_HD float length_at(const Side<T>& side, int outer, int middle, int inner) const {
    if (kind == Kind::level || side.views == nullptr) return 1;
    return side.views[outer].length(side.first[1] + middle, side.first[2] + inner);
  }
};

}  // namespace raymill::project
