// Two ways for a warp to add weighed samples of `Lanes` slices to the 16 cells of a tile.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/staging.cuh"
#include "parallel/cuda/gather.cuh"

namespace raymill::cuda {

inline constexpr int tile = gather_tile;

/// Places beyond the last sample repeat it, with no weight.
struct WeighedSamples {
  float4 along_x[32];
  float4 along_y[32];
  uint2 place[32];  ///< The sample's number, and the sign bit that conjugates it.
};

__device__ inline float with_sign_flipped(float value, unsigned sign) {
  return __uint_as_float(__float_as_uint(value) ^ sign);
}

/// A lane takes a slice. With fewer than 32 slices, groups of lanes share out the samples.
template <int Lanes>
struct PlainSums {
  static constexpr int lanes = Lanes;

  float2 values[tile * tile];

  __device__ void add(const WeighedSamples& samples, int count, const float2* __restrict__ polar) {
    constexpr int groups = 32 / Lanes;
    constexpr int in_flight = Lanes < 4 ? Lanes : 4;
    const int lane = int(threadIdx.x) % 32;
    for (int first = lane / Lanes; first - lane / Lanes < count; first += in_flight * groups) {
      float2 loaded[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const unsigned sample = samples.place[first + i * groups].x;
        loaded[i] = __ldg(polar + lane % Lanes * sector_values + polar_place(sample, Lanes));
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const float4 x4 = samples.along_x[first + i * groups];
        const float4 y4 = samples.along_y[first + i * groups];
        const float along_x[] = {x4.x, x4.y, x4.z, x4.w};
        const float along_y[] = {y4.x, y4.y, y4.z, y4.w};
        const float2 value{loaded[i].x, with_sign_flipped(loaded[i].y, samples.place[first + i * groups].y)};
#pragma unroll
        for (int cell = 0; cell < tile * tile; ++cell) {
          values[cell].x = fmaf(value.x * along_x[cell / tile], along_y[cell % tile], values[cell].x);
          values[cell].y = fmaf(value.y * along_x[cell / tile], along_y[cell % tile], values[cell].y);
        }
      }
    }
  }

  __device__ void store(const View3<float2>& cells, int x0, int y0) {
#pragma unroll
    for (int step = Lanes; step < 32; step *= 2) {
#pragma unroll
      for (float2& sum : values) {
        sum = {sum.x + __shfl_down_sync(all_lanes, sum.x, step), sum.y + __shfl_down_sync(all_lanes, sum.y, step)};
      }
    }
    const int slice = int(threadIdx.x) % 32;
    if (slice >= cells.frames) return;
#pragma unroll
    for (int x = 0; x < tile; ++x) {
      const float2* row = values + x * tile;
      auto* to = reinterpret_cast<float4*>(&cells(slice, x0 + x, y0));
      to[0] = {row[0].x, row[0].y, row[1].x, row[1].y};
      to[1] = {row[2].x, row[2].y, row[3].x, row[3].y};
    }
  }
};

/// A float as the 11 bits that a tensor core takes, and the rest.
struct SplitFloat {
  unsigned high;
  unsigned low;
};

__device__ inline SplitFloat split_float(float value) {
  const unsigned high = __float_as_uint(value) & 0xffffe000U;
  return {high, __float_as_uint(value - __uint_as_float(high))};
}

/// A warp's (16 x 8) product of (16 x 8) and (8 x 8), good to about 2^-21.
__device__ inline float4 split_product(const SplitFloat (&a)[4], SplitFloat b0, SplitFloat b1) {
  float4 sum{};
  const auto add = [&](unsigned SplitFloat::* of_a, unsigned SplitFloat::* of_b) {
    if constexpr (compiled_for(Generation::ampere)) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
          : "r"(a[0].*of_a), "r"(a[1].*of_a), "r"(a[2].*of_a), "r"(a[3].*of_a), "r"(b0.*of_b), "r"(b1.*of_b));
    } else {
      __trap();
    }
  };
  add(&SplitFloat::low, &SplitFloat::high);
  add(&SplitFloat::high, &SplitFloat::low);
  add(&SplitFloat::high, &SplitFloat::high);
  return sum;
}

/// (cells x samples) (samples x slices) on the tensor cores, eight samples and eight slices at a time. Their sums round
/// towards zero, so long ones are kept outside them.
template <int Lanes>
struct TensorSums {
  static constexpr int lanes = Lanes;
  static constexpr int groups = Lanes / 8;

  /// By group of slices, cell and slice. Lane 4 g + t has cells g and g + 8 of slices 2 t and 2 t + 1.
  float2 values[groups * 4];

  __device__ void add(const WeighedSamples& samples, int count, const float2* __restrict__ polar) {
    const int g = int(threadIdx.x) % 32 / 4;
    const int t = int(threadIdx.x) % 4;
    for (int first = t; first - t < count; first += 8) {
      float2 loaded[2][groups];
      unsigned signs[2];
      SplitFloat weights[4];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int sample = first + 4 * half;
        const uint2 place = samples.place[sample];
        const float2* from = polar + g * sector_values + polar_place(place.x, Lanes);
#pragma unroll
        for (int group = 0; group < groups; ++group) loaded[half][group] = __ldg(from + group * 8 * sector_values);
        signs[half] = place.y;
        const float* along_x = &samples.along_x[sample].x;
        const float along_y = (&samples.along_y[sample].x)[g % tile];
        weights[2 * half] = split_float(along_x[g / tile] * along_y);
        weights[2 * half + 1] = split_float(along_x[g / tile + 2] * along_y);
      }
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        const float4 real = split_product(weights, split_float(loaded[0][group].x), split_float(loaded[1][group].x));
        const float4 imaginary = split_product(weights, split_float(with_sign_flipped(loaded[0][group].y, signs[0])),
                                               split_float(with_sign_flipped(loaded[1][group].y, signs[1])));
        float2* sums = values + 4 * group;
        sums[0] = {sums[0].x + real.x, sums[0].y + imaginary.x};
        sums[1] = {sums[1].x + real.y, sums[1].y + imaginary.y};
        sums[2] = {sums[2].x + real.z, sums[2].y + imaginary.z};
        sums[3] = {sums[3].x + real.w, sums[3].y + imaginary.w};
      }
    }
  }

  __device__ void store(const View3<float2>& cells, int x0, int y0) const {
    const int g = int(threadIdx.x) % 32 / 4;
    const int t = int(threadIdx.x) % 4;
#pragma unroll
    for (int i = 0; i < groups * 4; ++i) {
      const int slice = i / 4 * 8 + 2 * t + i % 2;
      if (slice < cells.frames) cells(slice, x0 + g / tile + i % 4 / 2 * 2, y0 + g % tile) = values[i];
    }
  }
};

}  // namespace raymill::cuda
