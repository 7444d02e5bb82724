#include "hog/cpu/rows.hpp"

#include <algorithm>
#include <cstring>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hog/cpu/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr hn::ScalableTag<std::int32_t> words;
constexpr int width = HWY_LANES(float);
using Words = hn::Vec<decltype(words)>;

/// With `grey`, its result takes the place of the first plane.
void split_channels(const std::uint8_t* pixels, int count, int channels, const hog::GreyWeights* grey,
                    std::uint8_t* planes, int stride) {
  std::uint8_t* __restrict blue = planes;
  std::uint8_t* __restrict green = planes + stride;
  std::uint8_t* __restrict red = planes + 2 * stride;
  const auto split = [&](auto bytes, int at) HWY_ATTR {
    hn::Vec<decltype(bytes)> first;
    hn::Vec<decltype(bytes)> second;
    hn::Vec<decltype(bytes)> third;
    hn::Vec<decltype(bytes)> alpha;
    if (channels == 3) {
      hn::LoadInterleaved3(bytes, pixels + 3 * at, first, second, third);
    } else {
      hn::LoadInterleaved4(bytes, pixels + 4 * at, first, second, third, alpha);
    }
    hn::StoreU(first, bytes, blue + at);
    hn::StoreU(second, bytes, green + at);
    hn::StoreU(third, bytes, red + at);
  };
  constexpr int run = HWY_LANES(std::uint8_t);
  if (count >= run) {
    for (int at = 0; at < count; at += run) split(hn::ScalableTag<std::uint8_t>(), std::min(at, count - run));
  } else {
    for (int at = 0; at < count; ++at) {
      for (int plane = 0; plane < 3; ++plane) planes[plane * stride + at] = pixels[at * channels + plane];
    }
  }
  if (grey == nullptr) return;
  const hog::GreyWeights weights = *grey;
  for (int at = 0; at < count; ++at) blue[at] = std::uint8_t(hog::grey_of(weights, blue[at], green[at], red[at]));
}

/// The pair of 16-bit values at each place.
HWY_INLINE Words pairs_at(const std::uint16_t* values, Words places, int first, int last) {
  const auto pairs_from = [&](int at)
                              HWY_ATTR { return hn::LoadU(words, reinterpret_cast<const std::int32_t*>(values + at)); };
  // A gather takes several times as long as these shuffles.
  const int low = std::min(first, last);
  const Words near = places - hn::Set(words, low);
  if (width > 4 && hn::AllTrue(words, hn::And(near > hn::Set(words, -1), near < hn::Set(words, 2 * width)))) {
    const auto lanes = hn::IndicesFromVec(words, hn::ShiftRight<1>(near));
    return hn::IfThenElse(hn::TestBit(near, hn::Set(words, 1)), hn::TableLookupLanes(pairs_from(low + 1), lanes),
                          hn::TableLookupLanes(pairs_from(low), lanes));
  }
  return hn::GatherOffset(words, reinterpret_cast<const std::int32_t*>(values), places + places);
}

/// Blends down and then across, which gives the same integers as the other order.
void resize_row(const std::uint8_t* __restrict above, const std::uint8_t* __restrict below, int fraction, int columns,
                std::uint16_t* __restrict blended, const int* taps, int length, std::uint8_t* line) {
  for (int at = 0; at < columns; ++at) blended[at] = std::uint16_t(hog::blend(above[at], below[at], fraction));
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const Words low_half = hn::Set(words, 0xffff);
  for (int at = 0; at < length; at += width) {
    const Words tap = hn::LoadU(words, taps + at);
    const Words pair = pairs_at(blended, hn::ShiftRight<hog::tap_bits>(tap), hog::pixel_before(taps[at]),
                                hog::pixel_before(taps[at + width - 1]));
    const Words before = pair & low_half;
    const Words after = hn::ShiftRight<16>(pair) & low_half;
    const Words sum =
        hn::ShiftLeft<hog::tap_bits>(before) + (after - before) * (tap & hn::Set(words, hog::tap_one - 1));
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<16>(sum + hn::Set(words, 1 << 15))), bytes, line + at);
  }
}

/// Four bytes from each of the groups that start at `group`.
HWY_INLINE Words words_of_groups(const std::uint8_t* line, const ColumnRun& columns, int group) {
  const auto* start = reinterpret_cast<const std::int32_t*>(line + group * columns.stride);
  if (columns.stride == 4) return hn::LoadU(words, start);
#if HWY_TARGET != HWY_SCALAR
  if (columns.stride == 8) return hn::ConcatEven(words, hn::LoadU(words, start + width), hn::LoadU(words, start));
#endif
  const Words lanes = hn::Min(hn::Iota(words, 0), hn::Set(words, columns.groups - 1 - group));
  return hn::GatherOffset(words, start, lanes * hn::Set(words, columns.stride));
}

void deal_into_phases(const std::uint8_t* line, const ColumnRun columns, bool gamma, float* levels) {
  // The last groups come first, so that what they write into the next phase is overwritten.
  for (int group = (columns.groups - 1) / width * width; group >= 0; group -= width) {
    Words four = hn::Zero(words);
    for (int phase = 0; phase < columns.phases; ++phase) {
      four = phase % 4 == 0 ? words_of_groups(line + phase, columns, group) : hn::ShiftRight<8>(four);
      const auto level = hn::ConvertTo(wide, four & hn::Set(words, 0xff));
      hn::StoreU(gamma ? hn::Sqrt(level) : level, wide, levels + phase * columns.groups + group);
    }
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(split_channels);
HWY_EXPORT(resize_row);
HWY_EXPORT(deal_into_phases);

void PatchRows::open(const hog::Patch& patch, const hog::Rules& rules, const ColumnRun& columns) {
  patch_ = patch;
  rules_ = rules;
  columns_ = columns;
  planes_ = rules.max_channel && patch.channels > 1 ? 3 : 1;
  length_ = (columns.groups - 1) * columns.stride + columns.phases;
  taps_.resize(length_);
  for (int at = 0; at < length_; ++at) taps_[at] = hog::tap_of(patch.x, columns.first + at);
  const auto [least, greatest] = std::ranges::minmax(taps_);
  low_ = hog::pixel_before(least);
  width_ = hog::pixel_after(greatest) + 1 - low_;
  for (int& tap : taps_) tap -= low_ * hog::tap_one;
  taps_.resize(length_ + hog_slack, int{taps_.back()});

  source_stride_ = width_ + hog_slack;
  above_.resize(3 * std::size_t(source_stride_));
  below_.resize(above_.size());
  blended_.resize(source_stride_);
  line_.resize(length_ + 4 * hog_slack);
}

const std::uint8_t* PatchRows::source_planes(int image_row, std::vector<std::uint8_t>& memory) const {
  const std::uint8_t* pixels = patch_.pixels + image_row * patch_.row_stride + low_ * patch_.channels;
  if (patch_.channels == 1) return pixels;
  HWY_DYNAMIC_DISPATCH(split_channels)(pixels, width_, patch_.channels, planes_ == 1 ? &rules_.grey : nullptr,
                                       memory.data(), source_stride_);
  return memory.data();
}

void PatchRows::read(int row, float* levels, Index plane_stride) {
  const int tap = hog::tap_of(patch_.y, row);
  const std::uint8_t* above = source_planes(hog::pixel_before(tap), above_);
  const std::uint8_t* below = hog::fraction_of(tap) == 0 ? above : source_planes(hog::pixel_after(tap), below_);
  const int inside = std::clamp(-columns_.first, 0, length_);
  const int outside = std::clamp(patch_.x.size - columns_.first, inside, length_);
  for (int plane = 0; plane < planes_; ++plane) {
    const std::uint8_t* source = above + plane * source_stride_;
    if (patch_.is_resized()) {
      HWY_DYNAMIC_DISPATCH(resize_row)(source, below + plane * source_stride_, hog::fraction_of(tap), width_,
                                       blended_.data(), taps_.data(), length_, line_.data());
    } else {
      for (int at = 0; at < inside; ++at) line_[at] = source[hog::pixel_before(taps_[at])];
      std::memcpy(&line_[inside], source + hog::pixel_before(taps_[inside]), outside - inside);
      for (int at = outside; at < length_; ++at) line_[at] = source[hog::pixel_before(taps_[at])];
    }
    HWY_DYNAMIC_DISPATCH(deal_into_phases)(line_.data(), columns_, rules_.gamma, levels + plane * plane_stride);
  }
}

}  // namespace raymill::cpu
#endif
