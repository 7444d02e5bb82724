// What the cone-beam kernels share. Each launch adds a run of filtered views to a slab.
#pragma once

#include <cuda_fp16.h>

#include <optional>

#include "cone/gpu_plan.hpp"
#include "core/whole_bias.hpp"
#include "device/cuda/launch.cuh"
#include "device/cuda/staging.cuh"

namespace raymill::cuda {

struct ConeLaunch {
  const ViewMatrix* matrices;  ///< From the launch's first view on.
  int views;
  int first_column;  ///< The detector pixel at the store's corner.
  int first_row;
  int first_slice;
  View3<float> voxels;
  bool overwrite;
  /// The views that each block of a staging kernel leaves to the general one. Null if one kernel takes them all.
  unsigned* left_views;
  int staged_depth;

  /// Blocks start at multiples of their depth in the whole volume, so that no slab changes a voxel's arithmetic.
  [[nodiscard]] dim3 blocks(const Shape& block) const {
    return dim3(ceil_div(voxels.columns, block[2]), ceil_div(voxels.rows, block[1]),
                ceil_div(first_slice + voxels.frames, block[0]) - first_slice / block[0]);
  }

  [[nodiscard]] __device__ int block_slice(int depth) const { return (first_slice / depth + int(blockIdx.z)) * depth; }

  /// Those of the staging block that holds `corner`. Both kernels' blocks are squares of this `side`.
  [[nodiscard]] __device__ unsigned* left_by(int3 corner, int side) const {
    const Index layer = corner.z / staged_depth - first_slice / staged_depth;
    const auto across = [&](Index voxels) { return (int(voxels) + side - 1) / side; };
    return left_views + ((layer * across(voxels.rows) + corner.y / side) * across(voxels.columns) + corner.x / side) *
                            words_of_left_views;
  }

  /// A whole warp calls this, for 32 views in a row.
  __device__ void note_left(int3 corner, int side, int view, bool left) const {
    const unsigned bits = __ballot_sync(all_lanes, left);
    if (view % 32 == 0) left_by(corner, side)[view / 32] = bits;
  }

  __device__ void add(int slice, int y, int x, float value) const {
    if (slice < first_slice || slice >= first_slice + voxels.frames || y >= voxels.rows || x >= voxels.columns) return;
    add(&voxels(slice - first_slice, y, x), value);
  }

  __device__ void add(float* voxel, float value) const {
    if (overwrite) {
      *voxel = value;
    } else {
      atomicAdd(voxel, value);  // No other thread has this voxel, but an atomic does not wait for the old value.
    }
  }
};

/// A row of a view's matrix, for offsets from a block's middle.
template <class Real>
struct alignas(16) LocalRow {
  Real per_slice, per_y, per_x, middle;

  [[nodiscard]] __device__ Real at(Real y, Real x) const { return per_y * y + (per_x * x + middle); }
};

/// A view's matrix for one block, with positions counted from a stored pixel near it. They stay small, so float32
/// keeps them precise on any detector.
template <class Real>
struct LocalView {
  LocalRow<Real> column, row, w;
  int2 origin;
};

template <class Real>
__device__ LocalView<Real> local_view(const ConeLaunch& launch, int view, double slice, double y, double x) {
  const ViewMatrix matrix = launch.matrices[view];
  const double w = apply(matrix.w, slice, y, x);
  const auto nearby = [&](const ViewMatrix::Row& row) {
    return w > least_w ? int(fmin(fmax(apply(row, slice, y, x) / w, -4e6), 4e6)) : 0;
  };
  const auto local = [&](const ViewMatrix::Row& row, int origin) {
    return LocalRow<Real>{Real(row[0] - origin * matrix.w[0]), Real(row[1] - origin * matrix.w[1]),
                          Real(row[2] - origin * matrix.w[2]), Real(apply(row, slice, y, x) - origin * w)};
  };
  const int2 origin{nearby(matrix.column), nearby(matrix.row)};
  return {local(matrix.column, origin.x),
          local(matrix.row, origin.y),
          local(matrix.w, 0),
          {origin.x - launch.first_column, origin.y - launch.first_row}};
}

/// Where a block of voxels falls on a view, counted from the view's origin.
struct Shadow {
  float2 low, high;
  float nearest;  ///< The least w. The rest means nothing unless it is positive.

  /// The block reaches `half` from its middle, along x, y and slices.
  __device__ Shadow(const LocalView<float>& view, float3 half)
      : low{INFINITY, INFINITY}, high{-INFINITY, -INFINITY}, nearest(INFINITY) {
    constexpr float far = 1e9F;  // Leaves room in an int.
#pragma unroll 1
    for (int i = 0; i < 8; ++i) {
      const auto at = [&](const LocalRow<float>& row) {
        return row.at(i & 1 ? half.y : -half.y, i & 2 ? half.x : -half.x) + (i & 4 ? half.z : -half.z) * row.per_slice;
      };
      const auto position = [&](const LocalRow<float>& row) {
        return fminf(fmaxf(__fdividef(at(row), at(view.w)), -far), far);
      };
      low = {fminf(low.x, position(view.column)), fminf(low.y, position(view.row))};
      high = {fmaxf(high.x, position(view.column)), fmaxf(high.y, position(view.row))};
      nearest = fminf(nearest, at(view.w));
    }
  }

  [[nodiscard]] __device__ bool touches_source() const { return nearest < 10 * least_w; }

  /// Whether a kernel may stage it whose positions stay under `reach`.
  [[nodiscard]] __device__ bool within(int reach) const {
    return nearest >= least_staged_w && fmaxf(fmaxf(-low.x, -low.y), fmaxf(high.x, high.y)) < float(reach - 1);
  }
};

inline constexpr float margin = 0.01F;  // For the rounding of positions.

/// `whole_bias_bits` plus the whole part.
__device__ inline int bits_of_floor(float position) { return __float_as_int(__fadd_rd(position, whole_bias)); }

struct Split {
  int whole;
  float fraction;

  [[nodiscard]] __device__ float between(float on, float next) const { return fmaf(fraction, next - on, on); }

  /// `base` + `stride` * `whole` in one instruction, within 128 of zero.
  [[nodiscard]] __device__ unsigned stepped(unsigned base, unsigned stride) const {
    return __dp2a_lo(int(stride), whole + whole_bias_bits, int(base));
  }
};

__device__ inline Split split(float position) {
  const int bits = bits_of_floor(position);
  return {bits - whole_bias_bits, position - (__int_as_float(bits) - whole_bias)};
}

/// Every voxel falls on row 0.
bool is_fan(const Fdk& plan);

/// How the general kernel, which takes any matrices in float32, goes about a job.
struct Sampling {
  bool thin;  ///< Too few slices for a thread to own a run of them.
  bool fan;
  bool wide;  ///< Positions need float64, since voxels are many pixels across.
};

Sampling sampling_for(const Fdk& plan);
/// Takes only the job's `left_views`, if it has them.
void backproject_general(const ConeLaunch& job, const Sampling& sampling, View3<const float> filtered, Queue& queue);

inline constexpr Shape fan_block{1, 32, 32};

/// What the fan-beam kernel can stage. Nothing if it does not suit this job.
std::optional<Coverage> fan_coverage(const Fdk& plan);
void backproject_fan(const ConeLaunch& job, View3<const float> filtered, Queue& queue);

/// A whole bilinear cell in float16: two neighbouring columns, and their change to the next row times 2^13.
struct alignas(8) Patch {
  __half2 base;
  __half2 slope;
};

/// Patches are scaled to lie under 2^1, which leaves their slopes inside float16's range.
inline constexpr unsigned patch_top = 1;
inline constexpr float slope_gain = 0x1p13F;

/// How the staged kernel samples views, and lays their windows out in shared memory.
struct Staging {
  /// `straight` is for a detector that leans so little that w hardly changes over a few slices.
  enum class Form : std::uint8_t { upright, straight, leaning };

  Generation generation;
  Form form;
  bool patches;  ///< Or plain float32.
  int row_bytes;
  int rows;
  int views_per_stage;
  bool whole;  ///< It leaves no view to the general kernel.
};

inline constexpr Shape staged_block{32, 16, 16};

/// Nothing if the staged kernel cannot take this job.
std::optional<Staging> staging_for(const Fdk& plan, int capability);
/// `cells` are the stored views' patches or floats, 16 bytes at a time.
void backproject_staged(const ConeLaunch& job, const Staging& staging, View3<const uint4> cells, const unsigned* peak,
                        Queue& queue);

}  // namespace raymill::cuda
