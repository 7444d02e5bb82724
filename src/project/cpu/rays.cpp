// General sweeps, with the inner axis in the lanes. A vector's lanes meet few lines of the input, and each of those at
// nearby cells.
#include <algorithm>

#include "device/cpu/simd.hpp"
#include "project/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "project/cpu/rays.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "project/cpu/picking-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::project::cpu::HWY_NAMESPACE {
namespace {

constexpr Place strides{ray_tile_size[1] * ray_tile_size[2], ray_tile_size[2], 1};

HWY_INLINE float least(Floats values) { return hn::GetLane(hn::MinOfLanes(FloatTag(), values)); }
HWY_INLINE float greatest(Floats values) { return hn::GetLane(hn::MaxOfLanes(FloatTag(), values)); }

/// As `overlap`.
HWY_INLINE Floats overlaps(Floats distance, Floats width) {
  return saturated(hn::Min(hn::MulAdd(width, all(0.5F), all(0.5F)) - hn::Abs(distance), width));
}

/// Each lane's `count` cells from `first` on, in any line of the input.
class Cells {
 public:
  HWY_INLINE Cells(Floats first, int count, int size)
      : last_(all(float(size - 1))), first_(hn::Min(hn::Max(first, all(0.0F)), last_)), count_(std::min(count, size)) {
    least_ = int(least(first_));
    nearby_ = int(greatest(first_)) + count_ - least_ <= Nearby::cells;
  }

  /// `weight_of` takes a cell's index in each lane.
  template <class Weight>
  HWY_INLINE Floats weighted_sum(const float* line, const Weight& weight_of) const {
    return nearby_ ? sum_over(Nearby(line + least_), weight_of) : sum_over(Anywhere(line + least_), weight_of);
  }

 private:
  template <class Line, class Weight>
  HWY_INLINE Floats sum_over(const Line& line, const Weight& weight_of) const {
    Floats sum = all(0.0F);
    Floats cell = first_;
    for (int i = 0; i < count_; ++i, cell += all(1.0F)) {
      const Floats value = line[to_ints(hn::Min(cell, last_)) - all(least_)];
      sum += hn::IfThenElseZero(cell <= last_, weight_of(cell) * value);
    }
    return sum;
  }

  Floats last_;
  Floats first_;
  int count_;
  int least_;
  bool nearby_;
};

/// A vector of rays' footprints along one axis of one plane.
struct Footprints {
  Floats origin;
  Floats middle;
  Floats width;

  [[nodiscard]] HWY_INLINE Floats first_voxel() const {
    return origin + hn::Floor(hn::NegMulAdd(width, all(0.5F), middle + all(0.5F)));
  }
  [[nodiscard]] HWY_INLINE Floats last_voxel() const {
    return origin + hn::Floor(hn::MulAdd(width, all(0.5F), middle + all(0.5F)));
  }
  HWY_INLINE Floats operator()(Floats voxel) const { return overlaps(voxel - origin - middle, width); }
};

class Tracks {
 public:
  void set(int lane, const LocalTrack& local) {
    origin_[lane] = float(local.voxel);
    middle_[lane] = local.track.middle;
    slope_[lane] = local.track.slope;
    width_[lane] = local.track.width;
    growth_[lane] = local.track.growth;
  }

  [[nodiscard]] HWY_INLINE Footprints in(float plane) const {
    return {load(origin_), hn::MulAdd(all(plane), load(slope_), load(middle_)),
            hn::MulAdd(all(plane), load(growth_), load(width_))};
  }

 private:
  using Lanes = std::array<float, lanes>;
  HWY_INLINE static Floats load(const Lanes& values) { return hn::LoadU(FloatTag(), values.data()); }

  Lanes origin_, middle_, slope_, width_, growth_;
};

HWY_INLINE Floats means_in_plane(const Sweep& sweep, int source, const Footprints& sideways,
                                 const Footprints& upwards) {
  const int lines = sweep.from.size[1];
  const int first = int(std::clamp(least(sideways.first_voxel()), 0.0F, float(lines)));
  const int last = int(std::clamp(greatest(sideways.last_voxel()), -1.0F, float(lines - 1)));
  Floats sum = all(0.0F);
  if (last < first) return sum;
  const Floats start = upwards.first_voxel();
  const Cells cells(start, int(std::min(greatest(upwards.last_voxel() - start), 1e9F)) + 1, sweep.packed.cells);
  for (int line = first; line <= last; ++line) {
    const Floats column = cells.weighted_sum(sweep.packed.line(source * lines + line), upwards);
    sum = hn::MulAdd(sideways(all(float(line))), column, sum);
  }
  return sum / (sideways.width * upwards.width);
}

void trace(const Sweep& sweep, const Place& run, float* sums) {
  const Beam<double>& beam = sweep.to.views[run[0]].beam;
  const Place pixel = sweep.to.in_whole(run);
  std::array<std::array<Track<double>, lanes>, 2> exact;
  for (const int axis : {across, up}) {
    for (int lane = 0; lane < lanes; ++lane)
      exact[axis][lane] = beam.track(axis, pixel[1], pixel[2] + std::min(lane, sweep.to.size[2] - 1 - run[2]));
  }
  Floats sum = all(0.0F);
  for (int first = 0; first < sweep.from.size[0]; first += LocalTrack::planes) {
    std::array<Tracks, 2> tracks;
    for (const int axis : {across, up}) {
      for (int lane = 0; lane < lanes; ++lane)
        tracks[axis].set(lane, localised(exact[axis][lane], sweep.from.first[0] + first, sweep.from.first[1 + axis]));
    }
    for (int plane = 0; plane < std::min(LocalTrack::planes, sweep.from.size[0] - first); ++plane)
      sum += means_in_plane(sweep, first + plane, tracks[across].in(float(plane)), tracks[up].in(float(plane)));
  }
  hn::Store(sum, FloatTag(), sums);
}

/// The shares of pixels' footprints (see `footprint_of`) in a vector of voxels above the one that `shadow` is of.
struct Shares {
  const Shadow<float>& shadow;
  const Form<float>& advance;
  Floats heights;
  float column;
  float first_row;  ///< The input's, from the local beam's origin.

  [[nodiscard]] HWY_INLINE Floats at(const Form<float>& form, Floats rows) const {
    return hn::MulAdd(rows, all(form.per_row), all(form.at(column, 0)));
  }

  HWY_INLINE Floats operator()(Floats cells) const {
    const Floats rows = cells + all(first_row);
    const Floats scale = all(1.0F) / at(advance, rows);
    const Floats miss_a = at(shadow.miss[across], rows) * scale;
    const Floats miss_b = at(shadow.miss[up], rows) * scale;
    const Floats width =
        hn::Abs(hn::NegMulAdd(miss_a, all(advance.per_column), all(shadow.miss[across].per_column))) * scale;
    const Floats height = hn::Abs(hn::NegMulAdd(miss_b, all(advance.per_row), all(shadow.miss[up].per_row))) * scale;
    return overlaps(miss_a, width) * overlaps(miss_b - heights, height) / (width * height);
  }
};

/// What one view adds to the voxels from `place` upwards, which is counted from the local beam's origin.
HWY_INLINE Floats gather_view(const Sweep& sweep, int source, const LocalBeam& local, const Place& place, int voxels) {
  const Shadow<float> foot = shadow_of<float>(local.beam, float(place[0]), float(place[1]), float(place[2]));
  const Shadow<float> head =
      shadow_of<float>(local.beam, float(place[0]), float(place[1]), float(place[2] + voxels - 1));
  const int origin = local.pixel[across] - sweep.from.first[1];
  Shadow<float> both = foot;
  both.middle[across] = (foot.middle[across] + head.middle[across]) / 2;
  both.reach[across] =
      std::max(foot.reach[across], head.reach[across]) + std::abs(foot.middle[across] - both.middle[across]);
  const Span columns = pixels_in(both, across, origin, sweep.from.size[1]);
  Floats sum = all(0.0F);
  if (columns.count <= 0) return sum;

  // A voxel's row is where both of its misses vanish, and only the second changes with its height.
  const Floats heights = hn::Min(hn::Iota(FloatTag(), 0), all(float(voxels - 1)));
  const auto& [a, b] = foot.miss;
  const Form<float>& advance = local.beam.advance;
  const Floats rows = hn::NegMulAdd(heights, all(advance.per_column * a.constant - a.per_column * advance.constant),
                                    all(b.per_column * a.constant - a.per_column * b.constant)) /
                      hn::NegMulAdd(heights, all(a.per_column * advance.per_row - a.per_row * advance.per_column),
                                    all(a.per_column * b.per_row - a.per_row * b.per_column));
  const float reach = std::min(std::max(foot.reach[up], head.reach[up]), 1e8F);
  const auto first_row = float(sweep.from.first[2] - local.pixel[up]);
  const Cells cells(hn::Ceil(rows - all(reach)) - all(first_row), int(2 * reach) + 1, sweep.packed.cells);
  for (int column = columns.first; column < columns.first + columns.count; ++column) {
    sum += cells.weighted_sum(sweep.packed.line(source * sweep.from.size[1] + origin + column),
                              Shares{foot, advance, heights, float(column), first_row});
  }
  return sum;
}

HWY_FLATTEN void gather(const Sweep& sweep, const Place& tile, float* sums) {
  const auto held = [&](int axis) { return std::min(ray_tile_size[axis], sweep.to.size[axis] - tile[axis]); };
  const bool forward = sweep.direction == Direction::forward;
  for (int source = 0; source < (forward ? 1 : sweep.from.size[0]); ++source) {
    const LocalBeam local = forward ? LocalBeam{} : localised(sweep.from.views[source].beam, sweep.to.in_whole(tile));
    for (int outer = 0; outer < held(0); ++outer) {
      for (int middle = 0; middle < held(1); ++middle) {
        for (int inner = 0; inner < held(2); inner += lanes) {
          float* own = sums + outer * strides[0] + middle * strides[1] + inner;
          if (forward) {
            trace(sweep, {tile[0] + outer, tile[1] + middle, tile[2] + inner}, own);
          } else {
            const Floats sum =
                gather_view(sweep, source, local, {outer, middle, inner}, std::min(lanes, held(2) - inner));
            hn::Store(sum + hn::Load(FloatTag(), own), FloatTag(), own);
          }
        }
      }
    }
  }
  add_sums(sweep, tile, ray_tile_size, sums, strides);
}

}  // namespace
}  // namespace raymill::project::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::project::cpu {

HWY_EXPORT(gather);

void gather_rays(const Sweep& sweep, const Place& tile, float* scratch) {
  HWY_DYNAMIC_DISPATCH(gather)(sweep, tile, scratch);
}

}  // namespace raymill::project::cpu
#endif
