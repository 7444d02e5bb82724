#include "registration/cpu/transform.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu/transform.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr Index width = HWY_LANES(float);
constexpr float huge = std::numeric_limits<float>::max();

struct Scratch {
  Scratch(const FrameTransform& t, float* memory)
      : line(memory),
        work(line + t.line_floats),
        along_x(work + t.line_floats),
        along_y(along_x + t.pitch),
        middle(along_y + t.middle_pitch) {}

  /// Where the columns of a strip lie in `middle`.
  [[nodiscard]] std::array<float*, width> columns_of(const FrameTransform& t, Index strip) const {
    std::array<float*, width> columns{};
    for (Index i = 0; i < width; ++i) columns[i] = middle + (strip * width + i) * t.middle_pitch;
    return columns;
  }

  float* line;
  float* work;
  float* along_x;
  float* along_y;
  float* middle;  ///< For each x, the complex values along ky.
};

HWY_INLINE auto weights_at(const FrameTransform& t, const Scratch& s, Index y, Index x) {
  const auto window = hn::Load(wide, s.along_x + x) * hn::Set(wide, s.along_y[y]);
  return t.mask.empty() ? window : window * hn::LoadU(wide, &t.mask[y * t.pitch + x]);
}

struct Level {
  float mean;
  bool varies;
};

Level level_of(const FrameTransform& t, const Scratch& s, const float* image) {
  auto sum = hn::Zero(wide);
  auto total = hn::Zero(wide);
  auto least = hn::Set(wide, huge);
  auto most = hn::Set(wide, -huge);
  for (Index y = 0; y < t.setup.rows; ++y) {
    auto row_sum = hn::Zero(wide);
    auto row_total = hn::Zero(wide);
    auto row_least = hn::Set(wide, huge);
    auto row_most = hn::Set(wide, -huge);
    for (Index x = 0; x < t.strips * width; x += width) {
      const auto weight = weights_at(t, s, y, x);
      const auto value = hn::Load(wide, image + y * t.pitch + x);
      const auto counts = weight > hn::Zero(wide);
      row_sum = hn::MulAdd(weight, value, row_sum);
      row_total += weight;
      row_least = hn::Min(row_least, hn::IfThenElse(counts, value, least));
      row_most = hn::Max(row_most, hn::IfThenElse(counts, value, most));
    }
    sum += row_sum;
    total += row_total;
    least = hn::Min(least, row_least);
    most = hn::Max(most, row_most);
  }
  return {hn::GetLane(hn::SumOfLanes(wide, sum)) / (hn::GetLane(hn::SumOfLanes(wide, total)) + 1e-30F),
          hn::GetLane(hn::MinOfLanes(wide, least)) < hn::GetLane(hn::MaxOfLanes(wide, most))};
}

void forward_down(const FrameTransform& t, const Scratch& s, const float* image, float mean) {
  float* values = s.line + first_real_vector * width;
  const Index kept = 2 * t.blocks * width;
  for (Index strip = 0; strip < t.strips; ++strip) {
    for (Index y = 0; y < t.setup.rows; ++y) {
      const auto value = hn::Load(wide, image + y * t.pitch + strip * width) - hn::Set(wide, mean);
      hn::Store(value * weights_at(t, s, y, strip * width), wide, values + y * width);
    }
    std::fill(values + t.setup.rows * width, values + t.setup.height * width, 0.F);
    t.down_forward->run(s.line, s.work);
    std::fill(s.line + t.setup.height * width, s.line + kept * width, 0.F);
    lanes_to_rows(s.line, kept, s.columns_of(t, strip));
  }
}

bool forward_transform(const FrameTransform& t, float* image, const reg::Aim& aim, float* spectrum, float* scratch) {
  const Scratch s(t, scratch);
  const reg::Window along_y = aim.along_y(t.setup);
  const reg::Window along_x = aim.along_x(t.setup);
  for (int y = 0; y < t.setup.rows; ++y) {
    s.along_y[y] = along_y(y);
    std::fill(image + y * t.pitch + t.setup.columns, image + y * t.pitch + t.strips * width, 0.F);
  }
  for (int x = 0; x < t.strips * width; ++x) s.along_x[x] = along_x(x);
  const Level level = level_of(t, s, image);
  forward_down(t, s, image, level.mean);

  // The inverse transform of the values in reverse order is the forward one.
  for (Index block = 0; block < t.blocks; ++block) {
    float* values = spectrum + block * t.block_floats;
    for (Index x = 0; x < t.setup.width; ++x) {
      auto re = hn::Zero(wide);
      auto im = re;
      hn::LoadInterleaved2(wide, s.middle + x * t.middle_pitch + 2 * block * width, re, im);
      float* place = values + 2 * (x == 0 ? 0 : t.setup.width - x) * width;
      hn::Store(re, wide, place);
      hn::Store(im, wide, place + width);
    }
    t.across_inverse->run(values, s.work);
  }
  return level.varies;
}

void inverse_across(const FrameTransform& t, const Scratch& s, const float* spectrum) {
  for (Index block = 0; block < t.blocks; ++block) {
    std::copy_n(spectrum + block * t.block_floats, t.block_floats, s.line);
    t.across_inverse->run(s.line, s.work);
    for (Index x = 0; x < t.setup.width; ++x) {
      hn::StoreInterleaved2(hn::Load(wide, s.line + 2 * x * width), hn::Load(wide, s.line + (2 * x + 1) * width), wide,
                            s.middle + x * t.middle_pitch + 2 * block * width);
    }
  }
  std::fill(s.middle + t.setup.width * t.middle_pitch, s.middle + t.strips * width * t.middle_pitch, 0.F);
}

/// Takes a strip's highest sample in the search area, if it beats the one so far.
void search_strip(const reg::Setup& setup, const float* values, Index strip, FrameTransform::Peak& peak) {
  auto squares = hn::Zero(wide);
  auto most = hn::Set(wide, -huge);
  for (int y = 0; y < setup.height; ++y) {
    const auto value = hn::Load(wide, values + y * width);
    squares = hn::MulAdd(value, value, squares);
    if (setup.searches(y, setup.height)) most = hn::Max(most, value);
  }
  peak.squares += hn::GetLane(hn::SumOfLanes(wide, squares));
  std::array<float, width> tops{};
  hn::StoreU(most, wide, tops.data());
  int best = -1;
  for (int lane = 0; lane < width; ++lane) {
    const int x = int(strip * width) + lane;
    if (x >= setup.width || !setup.searches(x, setup.width) || !(tops[lane] > peak.summit.value)) continue;
    peak.summit = {.x = x, .value = tops[lane]};
    best = lane;
  }
  for (int y = 0; best >= 0 && y < setup.height; ++y) {
    if (values[y * width + best] == tops[best] && setup.searches(y, setup.height)) peak.summit.y = y;
  }
}

FrameTransform::Peak peak_of(const FrameTransform& t, const float* spectrum, float* surface, float* scratch) {
  const Scratch s(t, scratch);
  const reg::Setup& setup = t.setup;
  const Index strip_floats = (setup.height + 2) * width;
  inverse_across(t, s, spectrum);
  FrameTransform::Peak peak{.summit = {.value = -huge}};
  for (Index strip = 0; strip < t.strips; ++strip) {
    float* values = surface + strip * strip_floats;
    const std::array<float*, width> columns = s.columns_of(t, strip);
    rows_to_lanes({columns.data(), columns.size()}, setup.height, values);
    std::fill_n(values + setup.height * width, 2 * width, 0.F);
    t.down_inverse->run(values, s.work);
    search_strip(setup, values + first_real_vector * width, strip, peak);
  }
  reg::Summit& top = peak.summit;
  const auto at = [&](int down, int right) {
    const Index x = (top.x + right + setup.width) % setup.width;
    const Index y = (top.y + down + setup.height) % setup.height;
    return surface[x / width * strip_floats + (y + first_real_vector) * width + x % width];
  };
  top = {top.y, top.x, top.value, at(-1, 0), at(1, 0), at(0, -1), at(0, 1)};
  return peak;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(forward_transform);
HWY_EXPORT(peak_of);

FrameTransform::FrameTransform(const reg::Setup& setup, const reg::Image& mask)
    : setup(setup),
      lanes(lane_count()),
      blocks(ceil_div(setup.height / 2, lanes)),
      strips(ceil_div(setup.width, lanes)),
      pitch(stride_for(strips * lanes)),
      middle_pitch(stride_for(2 * blocks * lanes)),
      block_floats(2 * lanes * setup.width),
      image_floats((setup.height + 2) * pitch),
      spectrum_floats(round_up(blocks * block_floats, most_lanes)),
      line_floats(round_up(std::max(block_floats, (middle_pitch + 2) * lanes), most_lanes)),
      scratch_floats(2 * line_floats + pitch + (strips * lanes + 1) * middle_pitch),
      mask(mask.rows * pitch),
      down_forward(real_forward_fft(setup.height)),
      down_inverse(real_inverse_fft(setup.height)),
      across_inverse(complex_inverse_fft(setup.width)) {
  for (Index y = 0; y < mask.rows; ++y) {
    std::copy_n(&mask.values[y * mask.columns], mask.columns, &this->mask[y * pitch]);
  }
}

bool FrameTransform::forward(float* image, const reg::Aim& aim, float* spectrum, float* scratch) const {
  return HWY_DYNAMIC_DISPATCH(forward_transform)(*this, image, aim, spectrum, scratch);
}

FrameTransform::Peak FrameTransform::find_peak(const float* spectrum, float* surface, float* scratch) const {
  return HWY_DYNAMIC_DISPATCH(peak_of)(*this, spectrum, surface, scratch);
}

}  // namespace raymill::cpu
#endif
