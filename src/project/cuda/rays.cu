// General sweeps, with a thread for each ray, or for a few voxels.
#include <bit>

#include "project/cuda/launches.cuh"

namespace raymill::project::cuda {
namespace {

constexpr int threads = 512;

/// Going back, a thread holds this many voxels of a plane, so that it works out each footprint once for them all.
constexpr int held_up = 4;
constexpr int held_across = 2;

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

  [[nodiscard]] __device__ float widest(float last_plane) const {
    return fmaxf(width_, fmaf(last_plane, growth_, width_));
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

/// The inner axis is a block's first. Each thread holds `middles` by `inners` of the output.
__host__ __device__ Place tile_size(dim3 block, int middles, int inners) {
  return {int(block.z), int(block.y) * middles, int(block.x) * inners};
}

/// The sum of the means in `count` planes. `Narrow` says that one patch holds any of their footprints.
template <int Lines, bool Narrow>
__device__ float sum_of_means(const Sweep& sweep, int first, int count, const Edges& edges_across,
                              const Edges& edges_up) {
  const int pitch = sweep.packed.cells;
  const float* section = sweep.packed.line(first * sweep.from.size[1]);
  float sum = 0;
  float plane = 0;
#pragma unroll(Lines == 1 && Narrow ? 4 : 1)
  for (int left = count; left > 0; --left, ++plane, section += Index{sweep.from.size[1]} * pitch) {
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
  return sum;
}

/// `Lines` is 1 for a fan beam.
template <int Lines>
__global__ __launch_bounds__(threads, 2) void trace(const __grid_constant__ Sweep sweep) {
  const Place tile = tile_of_block(tile_size(blockDim, 1, 1));
  const Place place{tile[0] + int(threadIdx.z), tile[1] + int(threadIdx.y), tile[2] + int(threadIdx.x)};
  if (place[0] >= sweep.to.size[0] || !sweep.has_output(place[1], place[2])) return;
  const Place pixel = sweep.to.in_whole(place);
  const Track<double> track_across = sweep.to.views[place[0]].beam.track(across, pixel[1], pixel[2]);
  const Track<double> track_up = sweep.to.views[place[0]].beam.track(up, pixel[1], pixel[2]);
  float sum = 0;
  for (int first = 0; first < sweep.from.size[0]; first += LocalTrack::planes) {
    const int plane = sweep.from.first[0] + first;
    const Edges sideways(localised(track_across, plane, sweep.from.first[1]), sweep.from.size[1]);
    const Edges upwards(localised(track_up, plane, sweep.from.first[2]), sweep.from.size[2]);
    const int count = min(LocalTrack::planes, sweep.from.size[0] - first);
    const auto last = float(count - 1);
    if (sideways.miss(last) || upwards.miss(last)) continue;
    sum += fmaxf(sideways.widest(last), upwards.widest(last)) < 1.99F
               ? sum_of_means<Lines, true>(sweep, first, count, sideways, upwards)
               : sum_of_means<Lines, false>(sweep, first, count, sideways, upwards);
  }
  sweep.add_to_output(place[0], place[1], place[2], sum);
}

/// Adds one view to a block of voxels, whose middle is counted from the local beam's origin.
template <int Across>
__device__ void add_view(const Sweep& sweep, int source, const LocalBeam& local, float3 middle,
                         float (&sums)[Across][held_up]) {
  const int first_column = local.pixel[across] - sweep.from.first[1];
  const int first_row = local.pixel[up] - sweep.from.first[2];
  const Shadow<float> shadow = shadow_of<float>(local.beam, middle.x, middle.y, middle.z, Across, held_up);
  const Span columns = pixels_in(shadow, across, first_column, sweep.from.size[1]);
  const Span rows = pixels_in(shadow, up, first_row, sweep.from.size[2]);
  const int pitch = sweep.packed.cells;
  const float* line = sweep.packed.data + (Index{source * sweep.from.size[1] + first_column + columns.first} * pitch +
                                           (first_row + rows.first));
  auto column = float(columns.first);
#pragma unroll 1
  for (int left = columns.count; left > 0; --left, ++column, line += pitch) {
    auto row = float(rows.first);
#pragma unroll 1
    for (const float* value = line; value < line + rows.count; ++value, ++row) {
      const Footprint footprint = footprint_of(shadow, local.beam.advance, column, row);
      const float density = __ldg(value) * inverse(footprint.width * footprint.height);
#pragma unroll
      for (int i = 0; i < Across; ++i) {
        const float strip = density * overlap(footprint.across - (float(i) - 0.5F * (Across - 1)), footprint.width);
#pragma unroll
        for (int j = 0; j < held_up; ++j)
          sums[i][j] += strip * overlap(footprint.up - (float(j) - 0.5F * (held_up - 1)), footprint.height);
      }
    }
  }
}

/// `Across` is 1 for a fan beam.
template <int Across>
__global__ __launch_bounds__(threads, 2) void gather_views(const __grid_constant__ Sweep sweep) {
  __shared__ LocalBeam beams[most_local_beams];
  static_assert(most_local_beams <= threads);
  const Place tile = tile_of_block(tile_size(blockDim, Across, held_up));
  const auto thread = int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
  if (thread < sweep.from.size[0]) beams[thread] = localised(sweep.from.views[thread].beam, sweep.to.in_whole(tile));
  __syncthreads();
  const Place own{int(threadIdx.z), int(threadIdx.y) * Across, int(threadIdx.x) * held_up};
  const Place corner{tile[0] + own[0], tile[1] + own[1], tile[2] + own[2]};
  if (corner[0] >= sweep.to.size[0] || !sweep.has_output(corner[1], corner[2])) return;

  const float3 middle{float(own[0]), float(own[1]) + 0.5F * (Across - 1), float(own[2]) + 0.5F * (held_up - 1)};
  float sums[Across][held_up] = {};
  for (int source = 0; source < sweep.from.size[0]; ++source)
    add_view(sweep, source, LocalBeam(beams[source]), middle, sums);
  add_to_output<Across * held_up>(
      sweep, corner[0], [&](int i) { return int2{corner[1] + i / held_up, corner[2] + i % held_up}; },
      [&](int i) { return sums[i / held_up][i % held_up]; });
}

/// Up to `middles` threads along the middle axis, where it has work for them, and the rest along the outer.
dim3 block_for(const Sweep& sweep, unsigned inners, unsigned middles) {
  middles = std::min(std::bit_floor(unsigned(sweep.to.size[1])), middles);
  return {inners, middles, threads / inners / middles};
}

}  // namespace

void gather_rays(const Sweep& sweep, Queue& queue) {
  if (sweep.direction == Direction::forward) {
    const dim3 block = block_for(sweep, 32, 8);
    return launch(queue, {tiles_of(sweep, tile_size(block, 1, 1)), block},
                  sweep.from.size[1] == 1 ? trace<1> : trace<3>, sweep);
  }
  const dim3 block = block_for(sweep, 8, 4);
  const bool flat = sweep.to.size[1] == 1;
  launch(queue, {tiles_of(sweep, tile_size(block, flat ? 1 : held_across, held_up)), block},
         flat ? gather_views<1> : gather_views<held_across>, sweep);
}

}  // namespace raymill::project::cuda
