// General sweeps, with a thread for each ray or voxel and the inner axis in the lanes.
#include <bit>

#include "project/cuda/launches.cuh"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 16;
constexpr int planes_per_thread = 2;  // Going back, so that they share the block's local beams.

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
    const float start = fminf(fmaxf(low, least_), most_);
    const float biased = __fadd_rd(start, whole_bias);
    const float whole = biased - whole_bias;
    return {__float_as_int(biased) + origin_, start - whole, fminf(high, most_) - whole, high - low};
  }

  /// Whether they stay to one side of the voxels from here to `last_plane`.
  [[nodiscard]] __device__ bool miss(float last_plane) const {
    const float low = fmaf(last_plane, low_slope_, low_);
    return fminf(low_, low) >= most_ || fmaxf(low_ + width_, low + fmaf(last_plane, growth_, width_)) <= least_;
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

/// Written out, since the compiler would otherwise work out the address again for each load.
template <int Offset>
__device__ float load_if_weighted(const float* line, float weight) {
  float value = 0;
  asm("{.reg .pred p; setp.gt.f32 p, %2, 0.0; @p ld.global.nc.f32 %0, [%1 + %3];}"
      : "+f"(value)
      : "l"(line), "f"(weight), "n"(4 * Offset));
  return value;
}

/// `Lines` lines of three cells from the given taps on. The third of each is seldom needed.
template <int Lines>
__device__ float patch_integral(const float* cells, int pitch, const Edges::Interval& sideways, int line,
                                const Edges::Interval& upwards, int cell) {
  const float3 weights{upwards.weight(cell), upwards.weight(cell + 1), upwards.weight(cell + 2)};
  float3 values[Lines];
#pragma unroll
  for (int i = 0; i < Lines; ++i, cells += pitch) {
    const float weight = sideways.weight(line + i);
    values[i] = i < 2 ? float3{__ldg(cells), __ldg(cells + 1), load_if_weighted<2>(cells, weights.z)}
                      : float3{load_if_weighted<0>(cells, weight), load_if_weighted<1>(cells, weight),
                               load_if_weighted<2>(cells, weight * weights.z)};
  }
  float integral = 0;
#pragma unroll
  for (int i = 0; i < Lines; ++i) {
    const float along = weights.x * values[i].x + weights.y * values[i].y + weights.z * values[i].z;
    integral = fmaf(sideways.weight(line + i), along, integral);
  }
  return integral;
}

/// A block is 32 threads along the inner axis, by `blockDim.y` along the middle one and `blockDim.z` along the outer.
__host__ __device__ Place tile_size(dim3 block, int outer_per_thread) {
  return {int(block.z) * outer_per_thread, int(block.y), 32};
}

/// `Lines` is 1 for a fan beam.
template <int Lines, bool Narrow>
__global__ __launch_bounds__(32 * warps, 2) void trace(const __grid_constant__ Sweep sweep) {
  const Place tile = tile_of_block(tile_size(blockDim, 1));
  const Place place{tile[0] + int(threadIdx.z), tile[1] + int(threadIdx.y), tile[2] + int(threadIdx.x)};
  if (place[0] >= sweep.to.size[0] || !sweep.has_output(place[1], place[2])) return;
  const Place pixel = sweep.to.in_whole(place);
  const Track<double> track_across = sweep.to.views[place[0]].beam.track(across, pixel[1], pixel[2]);
  const Track<double> track_up = sweep.to.views[place[0]].beam.track(up, pixel[1], pixel[2]);
  const int lines = sweep.from.size[1];
  const int pitch = sweep.packed.cells;

  float sum = 0;
  for (int first = 0; first < sweep.from.size[0]; first += LocalTrack::planes) {
    const Edges edges_across(localised(track_across, sweep.from.first[0] + first, sweep.from.first[1]), lines);
    const Edges edges_up(localised(track_up, sweep.from.first[0] + first, sweep.from.first[2]), pitch);
    const int count = min(LocalTrack::planes, sweep.from.size[0] - first);
    if (edges_across.miss(float(count - 1)) || edges_up.miss(float(count - 1))) continue;
    const float* section = sweep.packed.line(first * lines);
    float plane = 0;
#pragma unroll(Lines == 1 ? 4 : 1)
    for (int left = count; left > 0; --left, ++plane, section += Index{lines} * pitch) {
      const Edges::Interval sideways = edges_across.in(plane);
      const Edges::Interval upwards = edges_up.in(plane);
      const float* cells = section + (unsigned(sideways.first) * pitch + upwards.first);
      float integral = 0;
      if constexpr (Narrow) {
        integral = patch_integral<Lines>(cells, pitch, sideways, 0, upwards, 0);
      } else {
        for (int line = 0; float(line) < sideways.end; line += Lines, cells += Lines * pitch) {
          for (int cell = 0; float(cell) < upwards.end; cell += 3)
            integral += patch_integral<Lines>(cells + cell, pitch, sideways, line, upwards, cell);
        }
      }
      sum = fmaf(integral, inverse(sideways.width * upwards.width), sum);
    }
  }
  sweep.add_to_output(place[0], place[1], place[2], sum);
}

/// What one view adds to a voxel, which is counted from the local beam's origin.
__device__ float gather_view(const Sweep& sweep, int source, const LocalBeam& local, float3 voxel) {
  const int first_column = local.pixel[across] - sweep.from.first[1];
  const int first_row = local.pixel[up] - sweep.from.first[2];
  const Shadow<float> shadow = shadow_of<float>(local.beam, voxel.x, voxel.y, voxel.z);
  const Span columns = pixels_in(shadow, across, first_column, sweep.from.size[1]);
  const Span rows = pixels_in(shadow, up, first_row, sweep.from.size[2]);
  const int pitch = sweep.packed.cells;
  const float* corner = sweep.packed.data + (Index{source * sweep.from.size[1] + first_column + columns.first} * pitch +
                                             (first_row + rows.first));
  float sum = 0;
#pragma unroll 1
  for (int done = 0; done < rows.count; done += 3) {
    const float* cells = corner + done;
    const auto row = float(rows.first + done);
    auto column = float(columns.first);
#pragma unroll 1
    for (int left = columns.count; left > 0; --left, ++column, cells += pitch) {
      const float3 values{__ldg(cells), __ldg(cells + 1), __ldg(cells + 2)};
      const auto share = [&](float step) { return share_of(shadow, local.beam.advance, column, row + step); };
      const float second = done + 1 < rows.count ? values.y : 0;
      sum = fmaf(share(0), values.x, fmaf(share(1), second, sum));
      if (done + 2 < rows.count) sum = fmaf(share(2), values.z, sum);
    }
  }
  return sum;
}

__global__ __launch_bounds__(32 * warps, 2) void gather_views(const __grid_constant__ Sweep sweep) {
  __shared__ LocalBeam beams[most_local_beams];
  static_assert(most_local_beams <= 32 * warps);
  const Place tile = tile_of_block(tile_size(blockDim, planes_per_thread));
  if (const int source = int((threadIdx.z * blockDim.y + threadIdx.y) * 32 + threadIdx.x); source < sweep.from.size[0])
    beams[source] = localised(sweep.from.views[source].beam, sweep.to.in_whole(tile));
  __syncthreads();
  const int first_plane = int(threadIdx.z) * planes_per_thread;
  const int planes = min(planes_per_thread, sweep.to.size[0] - tile[0] - first_plane);
  const int middle = tile[1] + int(threadIdx.y);
  const int inner = tile[2] + int(threadIdx.x);
  if (planes <= 0 || !sweep.has_output(middle, inner)) return;

  float sums[planes_per_thread] = {};
  for (int source = 0; source < sweep.from.size[0]; ++source) {
    const LocalBeam local = beams[source];
#pragma unroll
    for (int i = 0; i < planes_per_thread; ++i) {
      if (i < planes) sums[i] += gather_view(sweep, source, local, {float(first_plane + i), float(threadIdx.y), float(threadIdx.x)});
    }
  }
#pragma unroll
  for (int i = 0; i < planes_per_thread; ++i) {
    if (i < planes) sweep.add_to_output(tile[0] + first_plane + i, middle, inner, sums[i]);
  }
}

}  // namespace

void gather_rays(const Sweep& sweep, bool narrow, Queue& queue) {
  const unsigned middles = std::min(std::bit_floor(unsigned(sweep.to.size[1])), 8U);
  const dim3 block(32, middles, warps / middles);
  if (sweep.direction == Direction::back)
    return launch(queue, {tiles_of(sweep, tile_size(block, planes_per_thread)), block}, gather_views, sweep);
  const auto kernel = sweep.from.size[1] == 1 ? (narrow ? trace<1, true> : trace<1, false>)
                                              : (narrow ? trace<3, true> : trace<3, false>);
  launch(queue, {tiles_of(sweep, tile_size(block, 1)), block}, kernel, sweep);
}

}  // namespace raymill::project::cuda
