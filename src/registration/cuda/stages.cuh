// What the GPU's stages hand to each other. Each stage is one launch over all frames of a batch.
#pragma once

#include <cuda_bf16.h>

#include <cfloat>

#include "device/cuda/launch.cuh"
#include "device/cuda/warp.cuh"
#include "registration/kernels.hpp"

namespace raymill::cuda {

/// A frame's pixels are shared among up to this many blocks, and its rows and columns among `Parts`. Their sums are
/// kept apart and added in order by the next stage, so that the result is the same in every run.
inline constexpr int most_tiles = 8;
inline constexpr int tile_threads = 256;

/// Cross-spectra are stored in bfloat16. Rounding is relative and independent in each bin, so it averages out.
/// The library's type would keep neighbours from being loaded at once.
struct Packed {
  unsigned bits;
};

__device__ inline Packed packed(reg::Complex value) {
  const __nv_bfloat162 both = __floats2bfloat162_rn(value.re, value.im);
  return {reinterpret_cast<const unsigned&>(both)};
}
__device__ inline reg::Complex unpacked(Packed value) {
  return {__uint_as_float(value.bits << 16U), __uint_as_float(value.bits & 0xffff0000U)};
}

/// Hides how a global address was made. The compiler would add its parts anew to each index, in 64 bits.
template <class T>
__device__ T* settled(T* address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

__device__ inline float2 as_pair(reg::Complex value) { return {value.re, value.im}; }
__device__ inline reg::Complex as_complex(float2 value) { return {value.x, value.y}; }

__device__ inline reg::Complex weighted(Packed cross, float pattern, float weight) {
  return (unpacked(cross) - reg::Complex{pattern, 0}) * weight;
}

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
  __device__ void add(const Level& other, float times) {
    sum += other.sum * times;
    weight += other.weight * times;
    least = times > 0 ? fminf(least, other.least) : least;
    most = times > 0 ? fmaxf(most, other.most) : most;
  }
  __device__ void add(float pixel, float times) { add({pixel, 1, pixel, pixel}, times); }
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
    const bool is_searched = setup.searches(y, setup.height) & setup.searches(x, setup.width);  // With no branch.
    const bool is_higher = (sample > value) & is_searched;
    value = is_higher ? sample : value;
    place = is_higher ? y * setup.width + x : place;
  }
};

/// Frames as they are correlated: raw counts, or floats that were prepared.
struct Pixels {
  const void* data = nullptr;
  Index frame_stride = 0;
  int row_stride = 0;
  bool are_counts = false;
  bool are_in_pairs = true;  ///< Rows hold whole, aligned pairs, as those of floats always do.
};

/// The blocks that share a frame.
struct Parts {
  int of_rows = 1;
  int of_columns = 1;
};

/// Interleaving two rows, two columns at a time, lets a block of two rows or of four columns use whole sectors.
__device__ inline unsigned halfway_place(bool interleaves_rows, unsigned width, unsigned ky, unsigned x) {
  return interleaves_rows ? (ky & ~1U) * width + 2 * (ky & 1U) + (x + (x & ~1U)) : ky * width + x;
}

/// Everything that the stages of one batch read and write.
struct Stage {
  reg::Setup setup;
  int frames = 0;
  bool knows_shift = false;
  Pixels pixels;
  int tiles = 1;
  Parts parts;

  const float* mask = nullptr;  ///< Rows of `setup.width`, or null.
  const std::uint16_t* ring_of = nullptr;
  const std::uint16_t* ring_starts = nullptr;
  const float* kernel_power = nullptr;  ///< Or null.
  const reg::Complex* base = nullptr;
  const reg::BaseRing* base_rings = nullptr;

  Level* levels = nullptr;  ///< For each frame and tile.
  Packed* cross = nullptr;
  reg::RingSums* ring_sums = nullptr;  ///< For each frame, part of its rows, and ring.
  float* weights = nullptr;            ///< For each frame: the rings' weights, a zero, and the fixed pattern.
  Highest* highest = nullptr;
  void* halfway = nullptr;  ///< Spectra along y for each x: the state between the two axes' transforms.
  bool interleaves_rows = false;
  FrameShift* shifts = nullptr;

  [[nodiscard]] __device__ reg::Aim aim(int frame) const {
    return knows_shift ? reg::aim_at(setup, {shifts[frame].dy, shifts[frame].dx}) : reg::Aim{};
  }

  /// For whole warps.
  [[nodiscard]] __device__ Level level(int frame) const {
    const int tile = int(threadIdx.x % most_tiles);
    return warp_total<most_tiles>(tile < tiles ? levels[frame * tiles + tile] : Level{});
  }

  /// The pixels at even `x` and the next, in the rows `y_of(i)`. Those of the padding, where windows are zero, are any.
  template <bool AreCounts, int N, class YOf>
  __device__ __forceinline__ void load_pairs(float2 (&pairs)[N], int frame, YOf y_of, int x) const {
    using Pixel = std::conditional_t<AreCounts, std::uint16_t, float>;
    const Pixel* column =
        settled(static_cast<const Pixel*>(pixels.data) + frame * pixels.frame_stride + (x < setup.columns ? x : 0));
    const auto at = [&](int i) { return column + min(y_of(i), setup.rows - 1) * pixels.row_stride; };
    if constexpr (AreCounts) {
      unsigned counts[N];
      if (pixels.are_in_pairs) {
#pragma unroll
        for (int i = 0; i < N; ++i) counts[i] = __ldg(reinterpret_cast<const unsigned*>(at(i)));
      } else {
        const int next = x + 1 < setup.columns ? 1 : 0;
#pragma unroll
        for (int i = 0; i < N; ++i) counts[i] = __ldg(at(i)) | unsigned{__ldg(at(i) + next)} << 16U;
      }
#pragma unroll
      for (int i = 0; i < N; ++i) {
        pairs[i] = {reg::stabilised(std::uint16_t(counts[i])), reg::stabilised(std::uint16_t(counts[i] >> 16U))};
      }
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i) pairs[i] = __ldg(reinterpret_cast<const float2*>(at(i)));
    }
  }

  /// Of a pair of pixels, if there is a mask.
  [[nodiscard]] __device__ float2 mask_at(int y, int x) const {
    return __ldg(reinterpret_cast<const float2*>(mask + (y * setup.width + x)));
  }

  [[nodiscard]] __device__ Index start_of(int frame) const { return Index{frame} * setup.bins(); }
  [[nodiscard]] __device__ float* weights_of(int frame) const { return weights + frame * (setup.rings + 2); }

  /// The weighted cross-spectrum at `first + kx_of(i)`.
  template <int N, class KxOf>
  __device__ __forceinline__ void load_weighted(float2 (&values)[N], int frame, int first, KxOf kx_of) const {
    const Packed* row = settled(cross + start_of(frame) + first);
    const std::uint16_t* rings = settled(ring_of + first);
    const float* own = settled(weights_of(frame));
    const float pattern = own[setup.rings + 1];
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = as_pair(weighted(row[kx_of(i)], pattern, own[__ldg(rings + kx_of(i))]));
    if (kernel_power == nullptr) return;
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = as_pair(as_complex(values[i]) * __ldg(kernel_power + first + kx_of(i)));
  }
};

/// A table of the plan's, which outlives the layout.
template <class T>
Slot<const T> borrowed_table(Layout& layout, const std::vector<T>& values) {
  return layout.table(std::shared_ptr<const std::vector<T>>(std::shared_ptr<void>(), &values));
}

/// Gives every thread of the block the total of those with its `threadIdx.y`.
template <class T>
__device__ T block_total(T value) {
  __shared__ alignas(T) char memory[32 * sizeof(T)];
  T* of_warps = reinterpret_cast<T*>(memory) + threadIdx.y * (blockDim.x / 32);
  value = warp_total(value);
  if (blockDim.x == 32) return value;
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_total(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : T{});
}

/// The transforms of a batch, for one size of frame.
class Transforms {
 public:
  virtual ~Transforms() = default;

  [[nodiscard]] virtual bool interleaves_rows() const = 0;

  /// On any card, and on the workspace's.
  [[nodiscard]] virtual Parts most_parts() const = 0;
  [[nodiscard]] virtual Parts parts(const Workspace& workspace) const = 0;

  /// From pixels and their levels to the cross-spectra and their ring sums.
  virtual void forward(const Stage& stage, Workspace& workspace) const = 0;

  /// From those and the weights to the highest samples. Leaves the surfaces in `halfway`.
  virtual void inverse(const Stage& stage, Workspace& workspace) const = 0;
};

/// Null unless the size has kernels of its own.
std::unique_ptr<Transforms> fused_transforms(const reg::Setup& setup, Layout& layout);

std::unique_ptr<Transforms> general_transforms(const reg::Setup& setup, Index most_frames, Layout& layout);

}  // namespace raymill::cuda
