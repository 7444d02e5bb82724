// General sweeps, with a thread for each ray or voxel and the inner axis in the lanes.
#include "project/cuda/launches.cuh"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 8;
constexpr int planes_per_thread = 4;  // Going back, so that they share the block's local beams.

/// A ray's footprints along one axis, cut to the voxels at hand, in which voxel j spans j to j + 1.
class Edges {
 public:
  struct Interval {
    int first;
    float fraction;  ///< Of the first voxel, before it starts.
    float end;       ///< From the start of that voxel.
    float width;     ///< Before it was cut.

    [[nodiscard]] __device__ float weight(int tap) const { return tap_weight(tap, fraction, end); }
  };

  __device__ Edges(const LocalTrack& local, int size)
      : origin_(local.voxel - whole_bias_bits),
        least_(float(-local.voxel)),
        most_(float(size - local.voxel)),
        low_(local.track.middle + (1 - local.track.width) / 2),
        low_slope_(local.track.slope - local.track.growth / 2),
        width_(local.track.width),
        growth_(local.track.growth) {}

  [[nodiscard]] __device__ Interval in(float plane) const {
    const float low = fmaf(plane, low_slope_, low_);
    const float high = low + fmaf(plane, growth_, width_);
    const float start = fmaxf(low, least_);
    const float biased = __fadd_rd(start, whole_bias);
    const float whole = biased - whole_bias;
    return {__float_as_int(biased) + origin_, start - whole, fminf(high, most_) - whole, high - low};
  }

 private:
  int origin_;
  float least_;
  float most_;
  float low_;
  float low_slope_;
  float width_;
  float growth_;
};

/// Up to three lines of three cells from the given taps on.
__device__ float patch_integral(const float* cells, int pitch, const Edges::Interval& sideways, int line,
                                const Edges::Interval& upwards, int cell) {
  float integral = 0;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    float along = 0;
#pragma unroll
    for (int j = 0; j < 3; ++j) {
      const bool meets = sideways.weight(line + i) > 0 && upwards.weight(cell + j) > 0;
      along = fmaf(upwards.weight(cell + j), meets ? __ldg(cells + Index{line + i} * pitch + cell + j) : 0, along);
    }
    integral = fmaf(sideways.weight(line + i), along, integral);
  }
  return integral;
}

template <bool Narrow>
__global__ __launch_bounds__(32 * warps, 4) void trace(const __grid_constant__ Sweep sweep) {
  Place place = tile_of_block({1, warps, 32});
  place[1] += int(threadIdx.y);
  place[2] += int(threadIdx.x);
  if (place[1] >= sweep.to.size[1] || place[2] >= sweep.to.size[2]) return;
  const Place pixel = sweep.to.in_whole(place);
  const Track<double> track_across = sweep.to.views[place[0]].beam.track(across, pixel[1], pixel[2]);
  const Track<double> track_up = sweep.to.views[place[0]].beam.track(up, pixel[1], pixel[2]);
  const int pitch = sweep.packed.cells;
  const Index section = Index{pitch} * sweep.from.size[1];

  float sum = 0;
  const float* plane = sweep.packed.data;
  for (int first = 0; first < sweep.from.size[0]; first += LocalTrack::planes) {
    const Edges edges_across(localised(track_across, sweep.from.first[0] + first, sweep.from.first[1]),
                             sweep.from.size[1]);
    const Edges edges_up(localised(track_up, sweep.from.first[0] + first, sweep.from.first[2]), pitch);
    const auto count = float(min(LocalTrack::planes, sweep.from.size[0] - first));
#pragma unroll 2
    for (float step = 0; step < count; ++step, plane += section) {  // NOLINT(bugprone-float-loop-counter): whole.
      const Edges::Interval sideways = edges_across.in(step);
      const Edges::Interval upwards = edges_up.in(step);
      const float* cells = plane + (Index{sideways.first} * pitch + upwards.first);
      float integral = 0;
      if constexpr (Narrow) {
        integral = patch_integral(cells, pitch, sideways, 0, upwards, 0);
      } else {
        for (int line = 0; float(line) < sideways.end; line += 3) {
          for (int cell = 0; float(cell) < upwards.end; cell += 3)
            integral += patch_integral(cells, pitch, sideways, line, upwards, cell);
        }
      }
      sum = fmaf(integral, inverse(sideways.width * upwards.width), sum);
    }
  }
  sweep.add_to_output(place[0], place[1], place[2], sum);
}

__global__ __launch_bounds__(32 * warps, 4) void gather_views(const __grid_constant__ Sweep sweep) {
  __shared__ LocalBeam beams[most_local_beams];
  static_assert(most_local_beams <= 32 * warps);
  const Place tile = tile_of_block({planes_per_thread, warps, 32});
  if (const int source = int(threadIdx.y * 32 + threadIdx.x); source < sweep.from.size[0])
    beams[source] = localised(sweep.from.views[source].beam, sweep.to.in_whole(tile));
  __syncthreads();
  const int middle = tile[1] + int(threadIdx.y);
  const int inner = tile[2] + int(threadIdx.x);
  if (middle >= sweep.to.size[1] || inner >= sweep.to.size[2]) return;

  const int planes = min(planes_per_thread, sweep.to.size[0] - tile[0]);
  float sums[planes_per_thread] = {};
  for (int source = 0; source < sweep.from.size[0]; ++source) {
    const LocalBeam local = beams[source];
    const int first_column = local.pixel[across] - sweep.from.first[1];
    const int first_row = local.pixel[up] - sweep.from.first[2];
#pragma unroll
    for (int plane = 0; plane < planes_per_thread; ++plane) {
      if (plane >= planes) break;
      const Shadow<float> shadow = shadow_of<float>(local.beam, float(plane), float(threadIdx.y), float(threadIdx.x));
      const Span columns = pixels_in(shadow, across, first_column, sweep.from.size[1]);
      const Span rows = pixels_in(shadow, up, first_row, sweep.from.size[2]);
      const float* line =
          sweep.packed.line(source * sweep.from.size[1] + first_column + columns.first) + first_row + rows.first;
#pragma unroll 1
      for (int column = 0; column < columns.count; ++column, line += sweep.packed.cells) {
#pragma unroll 1
        for (int row = 0; row < rows.count; ++row) {
          const float share =
              share_of(shadow, local.beam.advance, float(columns.first + column), float(rows.first + row));
          sums[plane] = fmaf(share, __ldg(line + row), sums[plane]);
        }
      }
    }
  }
#pragma unroll
  for (int plane = 0; plane < planes_per_thread; ++plane) {
    if (plane < planes) sweep.add_to_output(tile[0] + plane, middle, inner, sums[plane]);
  }
}

}  // namespace

void gather_rays(const Sweep& sweep, bool narrow, Queue& queue) {
  if (sweep.direction == Direction::back)
    return launch(queue, {tiles_of(sweep, {planes_per_thread, warps, 32}), dim3(32, warps)}, gather_views, sweep);
  launch(queue, {tiles_of(sweep, {1, warps, 32}), dim3(32, warps)}, narrow ? trace<true> : trace<false>, sweep);
}

}  // namespace raymill::project::cuda
