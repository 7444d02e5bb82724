// Level and upright sweeps, in either direction, as one operation: a run of output cells gathers stretched lines.
//
// A `Links` class serves one run. For each outer index of the input it makes a bundle, and from that `count` links.
// Cells count from the run's middle one, which halves the error of float32 positions.
// What all the runs of a tile would work out alike, it takes as a `Common`.
#pragma once

#include "project/sweep.hpp"

namespace raymill::project {

/// Adding this, rounded down, leaves a position's whole part in the low bits, which is quicker than a conversion.
inline constexpr float whole_bias = 0x1.8p23F;
inline constexpr int whole_bias_bits = 0x4b400000;

/// Cell c of the run gains the integral of `Lines` consecutive packed lines, weighted, from `first` + `low` + c `step`
/// to |`step`| beyond that. Here cell j of a line spans j to j + 1, and the padding's cells count.
template <int Lines>
struct Link {
  int line;
  int first;
  float low;
  float step;
  std::array<float, Lines> weights;  ///< None follows a zero.

  /// `middle` is where the run's middle cell falls, in the input's own indices from `origin`.
  template <class Real>
  RM_HD void place(const Packed& packed, int origin, Real middle, Real stretch) {
    const Real edge = middle + (1 - std::abs(stretch)) / 2;
    const Real whole = std::floor(edge);
    first = packed.padding + origin + int(whole);
    low = float(edge - whole);
    step = float(stretch);
  }

  [[nodiscard]] RM_HD bool reaches(const Packed& packed, int run) const {
    const float reach = float(run / 2 + 1) * fabsf(step) + 1;
    const auto middle = float(first - packed.padding);
    return weights[0] > 0 && middle + reach > 0 && middle - reach < float(packed.cells);
  }
};

/// A link's weight for the cells from the one in which an interval starts, `fraction` of the way through, to `end`.
RM_FN float tap_weight(int tap, float fraction, float end) {
  return saturated(end - float(tap)) - (tap == 0 ? fraction : 0);
}

using Place = std::array<int, 3>;

/// The middle cell of the run of up to `most` that starts at `start`.
template <class Links>
RM_FN Place middle_of_run(const Sweep& sweep, Place start, int most) {
  start[Links::axis] += std::min(most, sweep.to.size[Links::axis] - start[Links::axis]) / 2;
  return start;
}

struct NothingInCommon {
  struct Common {};
  RM_HD static Common common(const Sweep& /*sweep*/, const Place& /*tile*/, int /*source*/) { return {}; }
};

/// A run lies along a view's columns or across a plane.
class LevelLinks : public NothingInCommon {
 public:
  static constexpr int lines = 1;
  static constexpr int usual_count = 1;
  static constexpr int axis = 1;  ///< Of the output, that runs lie along.

  struct Bundle {
    int count;
    Link<lines> link;
  };

  RM_HD LevelLinks(const Sweep& sweep, const Place& /*tile*/, const Place& run)
      : run_(run), first_line_(run[2] / sweep.packed.lanes * sweep.from.size[0]) {}

  [[nodiscard]] RM_HD Bundle bundle(const Sweep& sweep, int source, const Common& /*common*/) const {
    const bool forward = sweep.direction == Direction::forward;
    const Beam<double>& beam = (forward ? sweep.to.views[run_[0]] : sweep.from.views[source]).beam;
    const int plane = forward ? sweep.from.first[0] + source : sweep.to.first[0] + run_[0];
    const double start = beam.start[across].constant + plane * beam.slope[across].constant;
    const double width = beam.start[across].per_column;
    const double step = forward ? width : 1 / width;
    // A ray's length in a plane is the pixel's size times the footprint's width.
    Link<lines> link{.line = first_line_ + source, .weights = {sweep.pixel * (forward ? 1 : float(fabs(width)))}};
    link.place(sweep.packed, 0, forward ? start + run_[1] * step : (run_[1] - start) * step, step);
    return {1, link};
  }

  [[nodiscard]] RM_HD static Link<lines> link(const Sweep& /*sweep*/, const Bundle& bundle, int /*number*/) {
    return bundle.link;
  }

 private:
  Place run_;
  int first_line_;
};

/// A run lies down a column of the detector. In a plane, all the lines of voxels that it meets are stretched alike.
class ForwardLinks : public NothingInCommon {
 public:
  static constexpr int lines = 3;
  static constexpr int usual_count = 1;
  static constexpr int axis = 2;

  struct Bundle {
    int count;
    Link<lines> link;  ///< The first, without its weights.
    int voxels;        ///< Lines that the footprints meet.
    float distance;    ///< Of the first of those from their middle.
    float width;
  };

  RM_HD ForwardLinks(const Sweep& sweep, const Place& /*tile*/, const Place& run) {
    const Place pixel = sweep.to.in_whole(run);
    for (const int side : {across, up}) tracks_[side] = sweep.to.views[run[0]].beam.track(side, pixel[1], pixel[2]);
  }

  [[nodiscard]] RM_HD Bundle bundle(const Sweep& sweep, int source, const Common& /*common*/) const {
    const int plane = sweep.from.first[0] + source;
    const auto [local, origin] = localised(tracks_[across], plane, sweep.from.first[1]);
    const int first = std::max(origin + int(floorf(local.middle + (1 - local.width) / 2)), 0);
    const int end = std::min(origin + int(ceilf(local.middle + (1 + local.width) / 2)), sweep.from.size[1]);
    Link<lines> link{.line = source * sweep.from.size[1] + first};
    link.place(sweep.packed, -sweep.from.first[2], tracks_[up].middle_in(plane), tracks_[up].width_in(plane));
    return {(end - first + lines - 1) / lines, link, end - first, float(first - origin) - local.middle, local.width};
  }

  [[nodiscard]] RM_HD static Link<lines> link(const Sweep& /*sweep*/, const Bundle& bundle, int number) {
    Link<lines> link = bundle.link;
    link.line += number * lines;
    const float per_area = inverse(bundle.width * fabsf(link.step));
    for (int i = 0; i < lines; ++i) {
      const int voxel = number * lines + i;
      // A line that rounding leaves with no weight must not hide those after it.
      const float share = greater(overlap(bundle.distance + float(voxel), bundle.width), 1e-20F);
      link.weights[i] = voxel < bundle.voxels ? share * per_area : 0;
    }
    return link;
  }

 private:
  std::array<Track<double>, 2> tracks_;
};

/// A run lies up a line of voxels. Each column that sees it is stretched in its own way.
class BackLinks {
 public:
  static constexpr int lines = 1;
  static constexpr int usual_count = 4;
  static constexpr int axis = 2;

  using Common = LocalBeam;
  RM_HD static Common common(const Sweep& sweep, const Place& tile, int source) {
    return localised(sweep.from.views[source].beam, sweep.to.in_whole(tile));
  }

  struct Bundle {
    int count;
    int column;  ///< The first, from the local beam's origin.
    int source;
    const LocalBeam* local;
  };

  /// The two lie equally high.
  RM_HD BackLinks(const Sweep& /*sweep*/, const Place& tile, const Place& run)
      : plane_(float(run[0] - tile[0])), voxel_(float(run[1] - tile[1])) {}

  [[nodiscard]] RM_HD Bundle bundle(const Sweep& sweep, int source, const Common& local) const {
    const Shadow<float> shadow = shadow_of<float>(local.beam, plane_, voxel_, 0);
    const Span columns = pixels_in(shadow, across, local.pixel[across] - sweep.from.first[1], sweep.from.size[1]);
    return {columns.count, columns.first, source, &local};
  }

  [[nodiscard]] RM_HD Link<lines> link(const Sweep& sweep, const Bundle& bundle, int number) const {
    const int column = bundle.column + number;
    const Track<float> sideways = bundle.local->beam.track(across, float(column), 0);
    const Track<float> upwards = bundle.local->beam.track(up, float(column), 0);
    const float width = fabsf(sideways.width_in(plane_));
    const float step = 1 / upwards.width_in(plane_);
    Link<lines> link{
        .line = bundle.source * sweep.from.size[1] + bundle.local->pixel[across] - sweep.from.first[1] + column,
        .weights = {overlap(sideways.middle_in(plane_) - voxel_, width) * inverse(width)}};
    link.place(sweep.packed, bundle.local->pixel[up] - sweep.from.first[2], -upwards.middle_in(plane_) * step, step);
    return link;
  }

 private:
  float plane_;
  float voxel_;
};

}  // namespace raymill::project
