// How a thread samples one view, held in shared memory, for its line of voxels along the rotation axis.
//
// Each kind of line is given the shared address of the cell at position -`lead`. Its `add` takes a run of slices, the
// first of which is `first` from the block's middle.
#pragma once

#include "cone/cuda/launches.cuh"

namespace raymill::cuda {

inline constexpr int slices_per_run = 8;

/// From a shared address, which the compiler then need not work out again. `T` is one or more whole loads.
template <class T>
__device__ T load_shared(unsigned address) {
  alignas(T) unsigned words[sizeof(T) / 4];
  if constexpr (sizeof(T) == 8) {
    asm volatile("ld.shared.v2.b32 {%0,%1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "r"(address));
  } else {
#pragma unroll
    for (unsigned i = 0; i < sizeof(T) / 4; i += 4) {
      asm volatile("ld.shared.v4.b32 {%0,%1,%2,%3}, [%4];"
                   : "=r"(words[i]), "=r"(words[i + 1]), "=r"(words[i + 2]), "=r"(words[i + 3])
                   : "r"(address + 4 * i));
    }
  }
  return reinterpret_cast<const T&>(words);
}

/// A view's matrix for one block.
struct SharedView {
  LocalRow<float> column, row, w;
};

/// Exact for any matrix: a position is its value in the middle slice plus a constant times slice / w.
struct Path {
  __device__ Path(const SharedView& view, float2 place)
      : w(view.w.at(place.y, place.x)), w_per_slice(view.w.per_slice) {
    const float nearness = __fdividef(1, w);
    middle = {view.column.at(place.y, place.x) * nearness, view.row.at(place.y, place.x) * nearness};
    drift = {fmaf(-middle.x, w_per_slice, view.column.per_slice), fmaf(-middle.y, w_per_slice, view.row.per_slice)};
  }

  [[nodiscard]] __device__ float nearness(float slice) const { return __fdividef(1, fmaf(slice, w_per_slice, w)); }
  [[nodiscard]] __device__ float2 at(float travel) const {
    return {fmaf(travel, drift.x, middle.x), fmaf(travel, drift.y, middle.y)};
  }

  float w, w_per_slice;
  float2 middle, drift;
};

/// Where only the row changes along a line.
struct UprightPath {
  __device__ UprightPath(const SharedView& view, float2 place) {
    const float nearness = __fdividef(1, view.w.at(place.y, place.x));
    column = split(view.column.at(place.y, place.x) * nearness);
    weights.y = nearness * nearness * column.fraction;
    weights.x = nearness * nearness - weights.y;
    row = view.row.at(place.y, place.x) * nearness;
    row_per_slice = view.row.per_slice * nearness;
  }

  Split column;
  float2 weights;  ///< Of that column and the next.
  float row, row_per_slice;
};

/// One 8-byte load brings a whole bilinear cell, and two packed multiply-adds use it.
///
/// Positions are floats from 128 to 256: the third byte is then the whole part, which a dot product turns into an
/// address, and the top 11 bits below it, read as a float16, are the fraction times 2^-13.
struct PatchLine {
  using Cell = Patch;
  using Sum = __half2;  ///< Each column's share.

  static constexpr int reach = 64;
  /// With half the fraction's last bit, so that cutting it off rounds.
  static constexpr float bias = 128 + reach + 0x1p-12F;

  /// `base` + `stride` times the position's whole part.
  static __device__ unsigned stepped(unsigned base, unsigned stride, float position) {
    return __dp2a_hi(stride, __float_as_uint(position), base);
  }

  static __device__ __half2 fractions_of(float low, float high) {
    const unsigned both = __byte_perm(__float_as_uint(low), __float_as_uint(high), 0x5410) >> 5U & 0x07ff07ffU;
    return reinterpret_cast<const __half2&>(both);
  }

  static __device__ __half2 between_rows(unsigned address, __half2 fraction) {
    const auto patch = load_shared<Patch>(address);
    return __hfma2(patch.slope, fraction, patch.base);
  }
};

class UprightPatchLine : public PatchLine {
 public:
  static constexpr int2 lead{0, reach};
  static constexpr float gain = 1;

  __device__ UprightPatchLine(const SharedView& view, float2 place, unsigned address, unsigned row_bytes)
      : path_(view, place),
        address_(path_.column.stepped(address, sizeof(Patch))),
        row_bytes_(row_bytes),
        weights_(__float22half2_rn(path_.weights)) {
    path_.row += bias;
  }

  __device__ void add(float first, __half2* sums) const {
#pragma unroll
    for (int i = 0; i < slices_per_run; i += 2) {
      const float even = fmaf(first + float(i), path_.row_per_slice, path_.row);
      const float odd = fmaf(first + float(i + 1), path_.row_per_slice, path_.row);
      const __half2 fractions = fractions_of(even, odd);
      sums[i] = __hfma2(between_rows(stepped(address_, row_bytes_, even), __low2half2(fractions)), weights_, sums[i]);
      sums[i + 1] =
          __hfma2(between_rows(stepped(address_, row_bytes_, odd), __high2half2(fractions)), weights_, sums[i + 1]);
    }
  }

 private:
  UprightPath path_;
  unsigned address_;
  unsigned row_bytes_;
  __half2 weights_;
};

/// Divides by w once for `Straight` slices, and takes them as equally spaced and weighted.
template <int Straight>
class LeaningPatchLine : public PatchLine {
 public:
  static constexpr int2 lead{reach, reach};
  static constexpr float gain = 0.25F;  // Keeps a weight times `slope_gain` in float16's range.

  __device__ LeaningPatchLine(const SharedView& view, float2 place, unsigned address, unsigned row_bytes)
      : path_(view, place), address_(address), row_bytes_(row_bytes) {
    path_.middle = {path_.middle.x + bias, path_.middle.y + bias};
  }

  __device__ void add(float first, __half2* sums) const {
    constexpr float half = 0.5F * (Straight - 1);
#pragma unroll
    for (int start = 0; start < slices_per_run; start += Straight) {
      const float slice = first + float(start) + half;
      const float nearness = path_.nearness(slice);
      const float2 middle = path_.at(slice * nearness);
      const float weight = nearness * nearness;
      const float2 step{path_.drift.x * path_.w * weight, path_.drift.y * path_.w * weight};
      const __half2 on_column = __floats2half2_rn(gain * weight, 0);
      const __half2 per_column = __low2half2(on_column) * __floats2half2_rn(-slope_gain, slope_gain);
#pragma unroll
      for (int i = 0; i < Straight; ++i) {
        const float column = Straight > 1 ? fmaf(float(i) - half, step.x, middle.x) : middle.x;
        const float row = Straight > 1 ? fmaf(float(i) - half, step.y, middle.y) : middle.y;
        const __half2 fractions = fractions_of(column, row);
        const unsigned address = stepped(stepped(address_, sizeof(Patch), column), row_bytes_, row);
        sums[start + i] = __hfma2(between_rows(address, __high2half2(fractions)),
                                  __hfma2(__low2half2(fractions), per_column, on_column), sums[start + i]);
      }
    }
  }

 private:
  Path path_;
  unsigned address_;
  unsigned row_bytes_;
};

/// Four loads a sample, all in float32.
struct FloatLine {
  using Cell = float;
  using Sum = float;

  static constexpr int2 lead{0, 0};

  static __device__ float2 two_at(unsigned address) {
    float2 values;
    asm volatile("ld.shared.f32 %0, [%2]; ld.shared.f32 %1, [%2+4];" : "=&f"(values.x), "=f"(values.y) : "r"(address));
    return values;
  }
};

class UprightFloatLine : public FloatLine {
 public:
  __device__ UprightFloatLine(const SharedView& view, float2 place, unsigned address, unsigned row_bytes)
      : path_(view, place), address_(path_.column.stepped(address, sizeof(float))), row_bytes_(row_bytes) {}

  __device__ void add(float first, float* sums) const {
#pragma unroll
    for (int i = 0; i < slices_per_run; ++i) {
      const Split row = split(fmaf(first + float(i), path_.row_per_slice, path_.row));
      const float2 upper = two_at(row.stepped(address_, row_bytes_));
      const float2 lower = two_at(row.stepped(address_ + row_bytes_, row_bytes_));
      const float on_row = fmaf(upper.y, path_.weights.y, upper.x * path_.weights.x);
      const float change = fmaf(lower.y, path_.weights.y, fmaf(lower.x, path_.weights.x, -on_row));
      sums[i] += fmaf(row.fraction, change, on_row);
    }
  }

 private:
  UprightPath path_;
  unsigned address_;
  unsigned row_bytes_;
};

class LeaningFloatLine : public FloatLine {
 public:
  __device__ LeaningFloatLine(const SharedView& view, float2 place, unsigned address, unsigned row_bytes)
      : path_(view, place), address_(address), row_bytes_(row_bytes) {}

  __device__ void add(float first, float* sums) const {
#pragma unroll
    for (int i = 0; i < slices_per_run; ++i) {
      const float nearness = path_.nearness(first + float(i));
      const float2 position = path_.at((first + float(i)) * nearness);
      const Split column = split(position.x);
      const Split row = split(position.y);
      const unsigned address = row.stepped(column.stepped(address_, sizeof(float)), row_bytes_);
      const float2 upper = two_at(address);
      const float2 lower = two_at(address + row_bytes_);
      const float value = row.between(column.between(upper.x, upper.y), column.between(lower.x, lower.y));
      sums[i] = fmaf(value, nearness * nearness, sums[i]);
    }
  }

 private:
  Path path_;
  unsigned address_;
  unsigned row_bytes_;
};

}  // namespace raymill::cuda
