// What the cone-beam kernels share. Each launch adds a run of filtered views to a slab.
#pragma once

#include <cuda_fp16.h>

#include <optional>

#include "cone/gpu_plan.hpp"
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

  /// Blocks start at multiples of their depth in the whole volume, so that no slab changes a voxel's arithmetic.
  [[nodiscard]] dim3 blocks(const Shape& block) const {
    return dim3(ceil_div(voxels.columns, block[2]), ceil_div(voxels.rows, block[1]),
                ceil_div(first_slice + voxels.frames, block[0]) - first_slice / block[0]);
  }

  [[nodiscard]] __device__ int block_slice(int depth) const { return (first_slice / depth + int(blockIdx.z)) * depth; }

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
    return w > least_w ? int(fmin(fmax(apply(row, slice, y, x) / w, -1e5), 1e5)) : 0;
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

struct Split {
  int whole;
  float fraction;

  [[nodiscard]] __device__ float between(float on, float next) const { return fmaf(fraction, next - on, on); }

  /// `base` + `stride` * `whole` in one instruction, within 128 of zero.
  [[nodiscard]] __device__ unsigned stepped(unsigned base, unsigned stride) const {
    return __dp2a_lo(int(stride), whole + 0x4b400000, int(base));
  }
};

__device__ inline Split split(float position) {
  // The addition leaves the whole part in the low bits, at four times the rate of a conversion.
  const float shifted = __fadd_rd(position, 0x1.8p23F);
  return {__float_as_int(shifted) - 0x4b400000, position - (shifted - 0x1.8p23F)};
}

/// How the general kernel, which takes any matrices in float32, goes about a job.
struct Sampling {
  bool thin;  ///< Too few slices for a thread to own a run of them.
  bool fan;   ///< Every voxel falls on row 0.
  bool wide;  ///< Positions need float64, since voxels are many pixels across.
};

Sampling sampling_for(const Fdk& plan);
void backproject_general(const ConeLaunch& job, const Sampling& sampling, View3<const float> filtered, Queue& queue);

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
};

/// Nothing if the staged kernel cannot take this job.
std::optional<Staging> staging_for(const Fdk& plan, int capability);
/// `cells` are the stored views' patches or floats, 16 bytes at a time.
void backproject_staged(const ConeLaunch& job, const Staging& staging, View3<const uint4> cells, const unsigned* peak,
                        Queue& queue);

}  // namespace raymill::cuda
