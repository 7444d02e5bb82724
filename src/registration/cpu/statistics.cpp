#include "registration/cpu/statistics.hpp"

#include <array>
#include <limits>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu/statistics.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Of the vector of pixels at `first`.
template <class Tag>
HWY_INLINE void take_vector(Tag d, std::span<const reg::ImageView> frames, Index first, reg::Stack& results) {
  using Vector = hn::Vec<Tag>;
  constexpr float huge = std::numeric_limits<float>::max();
  const Index total = std::ssize(frames);
  std::array<Vector, 2> lowest;
  std::array<Vector, 2> highest;
  lowest.fill(hn::Set(d, huge));
  highest.fill(hn::Set(d, -huge));
  Vector even = hn::Zero(d);
  Vector odd = hn::Zero(d);
  for (Index at = 0; at < total; ++at) {
    const Vector value = hn::LoadU(d, frames[at].values.data() + first);
    if (at % 2 == 0) even += value;
    if (at % 2 == 1) odd += value;
    lowest[1] = hn::Min(lowest[1], hn::Max(lowest[0], value));
    highest[1] = hn::Max(highest[1], hn::Min(highest[0], value));
    lowest[0] = hn::Min(lowest[0], value);
    highest[0] = hn::Max(highest[0], value);
  }
  const auto store = [&](PixelStatistic statistic, Vector values)
                         HWY_ATTR { hn::StoreU(values, d, results.frame(statistic).data + first); };
  store(of_least, lowest[0]);
  store(of_most, highest[0]);
  store(of_mean, (even + odd) / hn::Set(d, float(total)));
  store(of_even, even / hn::Set(d, float(total - total / 2)));
  store(of_odd, total == 1 ? even : odd / hn::Set(d, float(total >> 1)));
  if (results.shape[0] < all_statistics) return;
  store(of_floor, lowest[1]);
  store(of_ceiling, highest[1]);
}

void take_all(std::span<const reg::ImageView> frames, Range pixels, reg::Stack& results) {
  constexpr hn::ScalableTag<float> wide;
  constexpr Index width = HWY_LANES(float);
  Index at = pixels.begin;
  for (; at + width <= pixels.end; at += width) take_vector(wide, frames, at, results);
  for (; at < pixels.end; ++at) take_vector(hn::CappedTag<float, 1>(), frames, at, results);
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(take_all);

void take_statistics(std::span<const reg::ImageView> frames, Range pixels, reg::Stack& results) {
  HWY_DYNAMIC_DISPATCH(take_all)(frames, pixels, results);
}

}  // namespace raymill::cpu
#endif
