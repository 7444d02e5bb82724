#include "registration/cpu/transform.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu/transform.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr Index width = HWY_LANES(float);
constexpr float huge = std::numeric_limits<float>::max();
constexpr Index tile_floats = 2 * width * width;
using Vector = hn::Vec<decltype(wide)>;

/// Scattered stores to a frame that is not in cache. It gains a tenth at 777 and 2048 pixels a side, and none at 256.
bool prefetches(const FrameTransform& t) { return t.frame_floats > 1 << 17; }

/// Turns a line of complex vectors into `count` tiles that are `stride` apart, and have its index in their lanes.
void scatter_tiles(const FrameTransform& t, const float* line, Index count, Index stride, float* tiles) {
  std::array<const float*, width> rows{};
  for (Index tile = 0; tile < count; ++tile) {
    for (Index i = 0; i < width; ++i) rows[i] = line + tile * tile_floats + 2 * i * width;
    float* to = tiles + tile * stride;
    for (Index at = 0; prefetches(t) && tile + 1 < count && at < tile_floats; at += most_lanes)
      hwy::Prefetch(to + stride + at);
    rows_to_lanes(rows, 2 * width, to);
  }
}

/// A tile has its real vectors first, and then its imaginary ones.
HWY_INLINE void copy_from_tiles(const float* tiles, Index at, float* to) {
  const float* from = tiles + std::size_t(at) / width * tile_floats + std::size_t(at) % width * width;
  hn::Store(hn::Load(wide, from), wide, to);
  hn::Store(hn::Load(wide, from + width * width), wide, to + width);
}

/// Sums of pixels, each with its weight.
class LevelSums {
 public:
  HWY_INLINE void add(Vector value, Vector weight) {
    const auto counts = weight > hn::Zero(wide);
    sum_ = hn::MulAdd(weight, value, sum_);
    weight_ += weight;
    least_ = hn::Min(least_, hn::IfThenElse(counts, value, hn::Set(wide, huge)));
    most_ = hn::Max(most_, hn::IfThenElse(counts, value, hn::Set(wide, -huge)));
  }

  [[nodiscard]] HWY_INLINE StripLevel total() const {
    return {hn::GetLane(hn::SumOfLanes(wide, sum_)), hn::GetLane(hn::SumOfLanes(wide, weight_)),
            hn::GetLane(hn::MinOfLanes(wide, least_)), hn::GetLane(hn::MaxOfLanes(wide, most_))};
  }

  HWY_INLINE LevelSums()
      : sum_(hn::Zero(wide)), weight_(sum_), least_(hn::Set(wide, huge)), most_(hn::Set(wide, -huge)) {}

 private:
  Vector sum_;
  Vector weight_;
  Vector least_;
  Vector most_;
};

/// Where a strip keeps the level of a band, under no window.
Index place_of_level(const FrameTransform& t, Index strip, Index first) {
  return strip * t.strip_floats + t.setup.rows * width +
         first / (2 * width) * Index{sizeof(StripLevel) / sizeof(float)};
}

void store_band(const FrameTransform& t, View3<float> band, Index first, float* image) {
  for (Index y = 0; y < band.rows; ++y)
    std::fill(band.row(0, y) + band.columns, band.row(0, y) + t.strips * width, 0.F);
  for (Index strip = 0; strip < t.strips; ++strip) {
    const Index start = strip * t.strip_floats + first * width;
    const float* mask = t.mask.empty() ? nullptr : &t.mask[start];
    const bool looks_ahead = prefetches(t) && strip + 1 < t.strips;
    LevelSums sums;
    for (Index y = 0; y < band.rows; ++y) {
      const Vector value = hn::Load(wide, band.row(0, y) + strip * width);
      hn::Store(value, wide, image + start + y * width);
      if (looks_ahead) hwy::Prefetch(image + start + t.strip_floats + y * width);
      sums.add(value, mask == nullptr ? hn::Set(wide, 1) : hn::LoadU(wide, mask + y * width));
    }
    new (image + place_of_level(t, strip, first)) StripLevel(sums.total());
  }
}

/// What one strip's pixels count for.
class StripWeights {
 public:
  StripWeights(const FrameTransform& t, const Windows& windows, Index strip)
      : along_x_(hn::LoadU(wide, windows.along_x + strip * width)),
        along_y_(windows.along_y),
        mask_(t.mask.empty() ? nullptr : &t.mask[strip * t.strip_floats]) {}

  [[nodiscard]] HWY_INLINE Vector at(Index y) const {
    const Vector window = along_x_ * hn::Set(wide, along_y_[y]);
    return mask_ == nullptr ? window : window * hn::LoadU(wide, mask_ + y * width);
  }

 private:
  Vector along_x_;
  const float* along_y_;
  const float* mask_;
};

StripLevel level_of_strip(const FrameTransform& t, const float* image, const Windows& windows, Index strip) {
  const StripWeights weights(t, windows, strip);
  const float* values = image + strip * t.strip_floats;
  // A window rises and then falls, so it is flat between two ends that are 1.
  const auto is_flat = [](const float* window, Range run) {
    return window[run.begin] == 1 && window[run.end - 1] == 1;
  };
  const bool is_inside = is_flat(windows.along_x, {strip * width, (strip + 1) * width});
  StripLevel level;
  LevelSums slopes;
  for (Index first = 0; first < t.setup.rows; first += t.band_rows()) {
    const Range band{first, std::min<Index>(first + t.band_rows(), t.setup.rows)};
    if (is_inside && is_flat(windows.along_y, band)) {
      level.add(*reinterpret_cast<const StripLevel*>(image + place_of_level(t, strip, first)));
    } else {
      for (Index y = band.begin; y < band.end; ++y) slopes.add(hn::Load(wide, values + y * width), weights.at(y));
    }
  }
  level.add(slopes.total());
  return level;
}

void forward_strip(const FrameTransform& t, const float* image, const Windows& windows, float mean, Index strip,
                   float* spectrum, float* line) {
  const StripWeights weights(t, windows, strip);
  const float* from = image + strip * t.strip_floats;
  float* values = line + first_real_vector * width;
  const Index rows = t.setup.rows;
  constexpr Index rows_ahead = 64;  // It gains a fifth of this function at 2048 pixels a side.
  const Index last_to_prefetch = prefetches(t) ? rows - rows_ahead : 0;
  for (Index y = 0; y < rows; ++y) {
    if (y < last_to_prefetch) hwy::Prefetch(from + (y + rows_ahead) * width);
    hn::Store((hn::Load(wide, from + y * width) - hn::Set(wide, mean)) * weights.at(y), wide, values + y * width);
  }
  std::fill(values + rows * width, values + t.setup.height * width, 0.F);
  t.down_forward->run(line, line + t.line_floats);
  std::fill(line + t.setup.height * width, line + t.blocks * tile_floats, 0.F);
  scatter_tiles(t, line, t.blocks, t.block_floats, spectrum + strip * tile_floats);
}

/// The inverse transform of the values in reverse order is the forward one.
void forward_block(const FrameTransform& t, const float* tiles, float* line) {
  const Index length = t.setup.width;
  for (Index x = 0; x < length; ++x) copy_from_tiles(tiles, x, line + 2 * (x == 0 ? 0 : length - x) * width);
  t.across_inverse->run(line, line + t.line_floats);
}

void inverse_block(const FrameTransform& t, const float* spectrum, Index block, float* surface, float* line) {
  std::copy_n(spectrum + block * t.block_floats, 2 * t.setup.width * width, line);
  t.across_inverse->run(line, line + t.line_floats);
  std::fill(line + 2 * t.setup.width * width, line + t.strips * tile_floats, 0.F);
  scatter_tiles(t, line, t.strips, t.strip_floats, surface + block * tile_floats);
}

StripPeak inverse_strip(const FrameTransform& t, float* surface, Index strip, float* line) {
  const reg::Setup setup = t.setup;
  float* own = surface + strip * t.strip_floats;
  for (Index ky = 0; ky < setup.height / 2; ++ky) copy_from_tiles(own, ky, line + 2 * ky * width);
  std::fill_n(line + setup.height * width, 2 * width, 0.F);
  t.down_inverse->run(line, line + t.line_floats);

  Vector squares = hn::Zero(wide);
  Vector most = hn::Set(wide, -huge);
  for (int y = 0; y < setup.height; ++y) {
    const Vector value = hn::Load(wide, line + (y + first_real_vector) * width);
    hn::Store(value, wide, own + y * width);
    squares = hn::MulAdd(value, value, squares);
    if (setup.searches(y, setup.height)) most = hn::Max(most, value);
  }
  std::array<float, width> tops{};
  hn::StoreU(most, wide, tops.data());
  StripPeak peak{.value = -huge, .squares = hn::GetLane(hn::SumOfLanes(wide, squares))};
  for (int lane = 0; lane < width; ++lane) {
    const int x = int(strip * width) + lane;
    if (x < setup.width && setup.searches(x, setup.width) && tops[lane] > peak.value)
      peak = {x, tops[lane], peak.squares};
  }
  return peak;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(store_band);
HWY_EXPORT(level_of_strip);
HWY_EXPORT(forward_strip);
HWY_EXPORT(forward_block);
HWY_EXPORT(inverse_block);
HWY_EXPORT(inverse_strip);

FrameTransform::FrameTransform(const reg::Setup& setup, const reg::Image& weights)
    : setup(setup),
      lanes(lane_count()),
      blocks(ceil_div(setup.height / 2, lanes)),
      strips(ceil_div(setup.width, lanes)),
      strip_floats(stride_for(blocks * (2 * lanes * lanes + Index{sizeof(StripLevel) / sizeof(float)}))),
      block_floats(stride_for(strips * 2 * lanes * lanes)),
      frame_floats(std::max(strips * strip_floats, blocks * block_floats)),
      line_floats(std::max({block_floats, strip_floats + 2 * most_lanes, lanes * stride_for(strips * lanes)})),
      mask(weights.empty() ? 0 : frame_floats),
      down_forward(real_forward_fft(setup.height)),
      down_inverse(real_inverse_fft(setup.height)),
      across_inverse(complex_inverse_fft(setup.width)) {
  for (Index y = 0; y < weights.rows; ++y) {
    for (Index x = 0; x < weights.columns; x += lanes) {
      std::copy_n(&weights.values[y * weights.columns + x], std::min(lanes, weights.columns - x),
                  &mask[x / lanes * strip_floats + y * lanes]);
    }
  }
}

View3<float> FrameTransform::band_in(float* scratch, Index first) const {
  return {scratch, 1, std::min(band_rows(), setup.rows - first), setup.columns, 0, stride_for(strips * lanes)};
}

void FrameTransform::store_rows(View3<float> band, Index first, float* image) const {
  HWY_DYNAMIC_DISPATCH(store_band)(*this, band, first, image);
}

StripLevel FrameTransform::level_of(const float* image, const Windows& windows, Index strip) const {
  return HWY_DYNAMIC_DISPATCH(level_of_strip)(*this, image, windows, strip);
}

void FrameTransform::forward_down(const float* image, const Windows& windows, float mean, Index strip, float* spectrum,
                                  float* scratch) const {
  HWY_DYNAMIC_DISPATCH(forward_strip)(*this, image, windows, mean, strip, spectrum, scratch);
}

void FrameTransform::forward_across(const float* spectrum, Index block, float* scratch) const {
  HWY_DYNAMIC_DISPATCH(forward_block)(*this, spectrum + block * block_floats, scratch);
}

void FrameTransform::inverse_across(const float* spectrum, Index block, float* surface, float* scratch) const {
  HWY_DYNAMIC_DISPATCH(inverse_block)(*this, spectrum, block, surface, scratch);
}

StripPeak FrameTransform::inverse_down(float* surface, Index strip, float* scratch) const {
  return HWY_DYNAMIC_DISPATCH(inverse_strip)(*this, surface, strip, scratch);
}

reg::Summit FrameTransform::summit_of(const float* surface, const StripPeak& peak) const {
  const auto at = [&](Index y, Index x) {
    x = (x + setup.width) % setup.width;
    return surface[x / lanes * strip_floats + (y + setup.height) % setup.height * lanes + x % lanes];
  };
  const float* column = surface + peak.x / lanes * strip_floats + peak.x % lanes;
  int y = setup.height - 1;
  while (y > 0 && !(column[y * lanes] == peak.value && setup.searches(y, setup.height))) --y;
  return {y, peak.x, peak.value, at(y - 1, peak.x), at(y + 1, peak.x), at(y, peak.x - 1), at(y, peak.x + 1)};
}

}  // namespace raymill::cpu
#endif
