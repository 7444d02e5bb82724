// What the GPU's stages hand to each other. Each stage is one launch over all frames of a batch.
#pragma once

#include <cuda_bf16.h>

#include <cfloat>

#include "device/cuda/launch.cuh"
#include "device/cuda/warp.cuh"
#include "registration/kernels.hpp"

namespace raymill::cuda {

/// A frame's pixels are shared among this many blocks, and its rows and peak among `Stage::parts`. Their sums are kept
/// apart and added in order by the next stage, so that the result is the same in every run.
inline constexpr int frame_tiles = 8;
inline constexpr int tile_threads = 256;

/// Cross-spectra are stored in bfloat16. Rounding is relative and independent in each bin, so it averages out.
using Packed = __nv_bfloat162;

__device__ inline Packed packed(reg::Complex value) { return __floats2bfloat162_rn(value.re, value.im); }
__device__ inline reg::Complex unpacked(const Packed& value) {
  const unsigned bits = reinterpret_cast<const unsigned&>(value);
  return {__uint_as_float(bits << 16U), __uint_as_float(bits & 0xffff0000U)};
}
__device__ inline reg::Complex unpacked(reg::Complex value) { return value; }

/// Pixels under a window.
struct Level {
  float sum = 0;
  float weight = 0;
  float least = FLT_MAX;
  float most = -FLT_MAX;

  __device__ void operator+=(const Level& other) {
    sum += other.sum;
    weight += other.weight;
    least = fminf(least, other.least);
    most = fmaxf(most, other.most);
  }
  [[nodiscard]] __device__ float mean() const { return sum / (weight + 1e-30F); }
  [[nodiscard]] __device__ bool varies() const { return least < most; }
  [[nodiscard]] __device__ float span() const { return varies() ? most - least : 1; }
};

struct Highest {
  float value = -FLT_MAX;
  int place = 0;      ///< y * width + x.
  float squares = 0;  ///< Of all samples.

  __device__ void operator+=(const Highest& other) {
    squares += other.squares;
    if (other.value < value || (other.value == value && other.place > place)) return;
    value = other.value;
    place = other.place;
  }

  __device__ void add(const reg::Setup& setup, int y, int x, float sample) {
    squares += sample * sample;
    if (sample > value && setup.searches(y, setup.height) && setup.searches(x, setup.width)) {
      value = sample;
      place = y * setup.width + x;
    }
  }
};

/// Frames as they are correlated: raw counts, or floats that were prepared. Rows hold whole pairs.
struct Pixels {
  const void* data = nullptr;
  Index frame_stride = 0;
  int row_stride = 0;
  bool are_counts = false;

  /// At even `x` and the next.
  template <bool AreCounts>
  [[nodiscard]] __device__ float2 pair(int frame, int y, int x) const {
    const Index at = frame * frame_stride + (y * row_stride + x);
    if constexpr (AreCounts) {
      const ushort2 counts = __ldg(reinterpret_cast<const ushort2*>(static_cast<const std::uint16_t*>(data) + at));
      return {reg::stabilised(counts.x), reg::stabilised(counts.y)};
    } else {
      return __ldg(reinterpret_cast<const float2*>(static_cast<const float*>(data) + at));
    }
  }
};

/// Everything that the stages of one batch read and write.
struct Stage {
  reg::Setup setup;
  int frames = 0;
  bool knows_shift = false;
  Pixels pixels;

  const float* mask = nullptr;  ///< Rows of `setup.width`, or null.
  const std::uint16_t* ring_of = nullptr;
  const float* kernel_power = nullptr;  ///< Or null.
  const reg::Complex* base = nullptr;
  const reg::BaseRing* base_rings = nullptr;

  Level* levels = nullptr;  ///< For each frame and tile.
  Packed* cross = nullptr;
  reg::RingSums* ring_sums = nullptr;  ///< For each frame, part and ring.
  int parts = 1;
  float* weights = nullptr;  ///< For each frame: the rings' weights, a zero, and the fixed pattern.
  Highest* highest = nullptr;
  void* halfway = nullptr;  ///< Spectra along y for each x: the state between the two axes' transforms.
  FrameShift* shifts = nullptr;

  [[nodiscard]] __device__ reg::Aim aim(int frame) const {
    return knows_shift ? reg::aim_at(setup, {shifts[frame].dy, shifts[frame].dx}) : reg::Aim{};
  }

  [[nodiscard]] __device__ Level level(int frame) const {
    Level all;
#pragma unroll
    for (int tile = 0; tile < frame_tiles; ++tile) all += levels[frame * frame_tiles + tile];
    return all;
  }

  [[nodiscard]] __device__ float2 masked(float2 window, int y, int x) const {
    if (mask == nullptr) return window;
    const float2 pair = __ldg(reinterpret_cast<const float2*>(mask + y * setup.width + x));
    return {window.x * pair.x, window.y * pair.y};
  }

  [[nodiscard]] __device__ Index start_of(int frame) const { return Index{frame} * setup.bins(); }
  [[nodiscard]] __device__ float* weights_of(int frame) const { return weights + frame * (setup.rings + 2); }

  [[nodiscard]] __device__ reg::Complex weighted(const Packed& stored, int bin, int ring, const float* frame_weights,
                                                 float pattern) const {
    const float weight = frame_weights[ring] * (kernel_power != nullptr ? __ldg(kernel_power + bin) : 1);
    return (unpacked(stored) - reg::Complex{pattern, 0}) * weight;
  }

  __device__ void keep_cross(int frame, int bin, reg::Complex value) const {
    cross[start_of(frame) + bin] = packed(setup.recipe == Recipe::plain ? reg::whitened(value) : value);
  }
};

// Two real columns go through one complex transform, as its real and imaginary parts.

/// The spectrum of one of them, from the joint one at ky and -ky.
__device__ inline reg::Complex untangled(reg::Complex ahead, reg::Complex behind, bool is_second) {
  return (is_second ? reg::Complex{ahead.im + behind.im, behind.re - ahead.re} : ahead + conjugate(behind)) * 0.5F;
}

/// The joint spectrum at ky, or mirrored at -ky.
__device__ inline reg::Complex tangled(reg::Complex first, reg::Complex second, bool mirrored) {
  return mirrored ? reg::Complex{first.re + second.im, second.re - first.im}
                  : reg::Complex{first.re - second.im, first.im + second.re};
}

/// A table of the plan's, which outlives the layout.
template <class T>
Slot<const T> borrowed_table(Layout& layout, const std::vector<T>& values) {
  return layout.table(std::shared_ptr<const std::vector<T>>(std::shared_ptr<void>(), &values));
}

/// Gives every thread of the block the total.
template <class T>
__device__ T block_total(T value) {
  __shared__ alignas(T) char memory[32 * sizeof(T)];
  T* of_warps = reinterpret_cast<T*>(memory);
  value = warp_total(value);
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_total(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : T{});
}

/// The transforms of a batch, for one size of frame.
class Transforms {
 public:
  virtual ~Transforms() = default;

  [[nodiscard]] virtual int parts() const = 0;

  /// From pixels and their levels to the cross-spectra and their ring sums.
  virtual void forward(const Stage& stage, Workspace& workspace) const = 0;

  /// From those and the weights to the highest samples. Leaves the surfaces in `halfway`.
  virtual void inverse(const Stage& stage, Workspace& workspace) const = 0;
};

/// Null unless the size has kernels of its own. `halfway` takes four bytes a bin.
std::unique_ptr<Transforms> fused_transforms(const reg::Plan& plan, Layout& layout);

/// Through cuFFT. `halfway` takes a `Complex` a bin.
std::unique_ptr<Transforms> general_transforms(const reg::Plan& plan, Index most_frames, Layout& layout);

}  // namespace raymill::cuda
