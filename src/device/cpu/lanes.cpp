#include "device/cpu/lanes.hpp"

#include <array>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);
static_assert(width <= most_lanes);
using Square = std::array<hn::Vec<decltype(wide)>, width>;

/// Each round parts even lanes from odd, which rotates the bits of an element's (vector, lane) index by one.
HWY_INLINE void transpose([[maybe_unused]] Square& square) {
#if HWY_TARGET != HWY_SCALAR
  RM_UNROLL
  for (int round = 1; round < width; round *= 2) {
    Square next;
    RM_UNROLL
    for (Index i = 0; i < width / 2; ++i) {
      next[i] = hn::ConcatEven(wide, square[2 * i + 1], square[2 * i]);
      next[i + width / 2] = hn::ConcatOdd(wide, square[2 * i + 1], square[2 * i]);
    }
    RM_UNROLL
    for (int i = 0; i < width; ++i) square[i] = next[i];
  }
#endif
}

int vector_width() { return width; }

void interleave(const float* const* rows, Index length, float* lanes) {
  Index i = 0;
  for (; i + width <= length; i += width) {
    Square square;
    RM_UNROLL
    for (int r = 0; r < width; ++r) square[r] = rows[r] != nullptr ? hn::LoadU(wide, rows[r] + i) : hn::Zero(wide);
    transpose(square);
    RM_UNROLL
    for (int r = 0; r < width; ++r) hn::StoreU(square[r], wide, lanes + (i + r) * width);
  }
  for (; i < length; ++i) {
    for (int r = 0; r < width; ++r) lanes[i * width + r] = rows[r] != nullptr ? rows[r][i] : 0;
  }
}

void deinterleave(const float* lanes, Index length, float* const* rows, Index count) {
  Index done = 0;
  for (; count == width && done + width <= length; done += width) {
    Square square;
    RM_UNROLL
    for (int r = 0; r < width; ++r) square[r] = hn::LoadU(wide, lanes + (done + r) * width);
    transpose(square);
    RM_UNROLL
    for (int r = 0; r < width; ++r) {
      if (rows[r] != nullptr) hn::StoreU(square[r], wide, rows[r] + done);
    }
  }
  for (Index r = 0; r < count; ++r) {
    if (rows[r] == nullptr) continue;
    for (Index i = done; i < length; ++i) rows[r][i] = lanes[i * count + r];
  }
}

void fill(const float* vector, Index count, float* lanes) {
  const auto values = hn::LoadU(wide, vector);
  for (Index i = 0; i < count; ++i) hn::StoreU(values, wide, lanes + i * width);
}

void scale(std::span<const float> gains, int vectors_each, float* lanes) {
  for (const float gain : gains) {
    for (int i = 0; i < vectors_each; ++i, lanes += width) {
      hn::StoreU(hn::LoadU(wide, lanes) * hn::Set(wide, gain), wide, lanes);
    }
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(vector_width);
HWY_EXPORT(interleave);
HWY_EXPORT(deinterleave);
HWY_EXPORT(fill);
HWY_EXPORT(scale);

int lane_count() { return HWY_DYNAMIC_DISPATCH(vector_width)(); }

void rows_to_lanes(std::span<const float* const> rows, Index length, float* lanes) {
  HWY_DYNAMIC_DISPATCH(interleave)(rows.data(), length, lanes);
}

void lanes_to_rows(const float* lanes, Index length, std::span<float* const> rows) {
  HWY_DYNAMIC_DISPATCH(deinterleave)(lanes, length, rows.data(), std::ssize(rows));
}

void fill_lanes(const float* vector, Index count, float* lanes) { HWY_DYNAMIC_DISPATCH(fill)(vector, count, lanes); }

void scale_lanes(std::span<const float> gains, int vectors_each, float* lanes) {
  HWY_DYNAMIC_DISPATCH(scale)(gains, vectors_each, lanes);
}

}  // namespace raymill::cpu
#endif
