// Mostly plain loops, which the compiler vectorises for each instruction set.
#include "registration/cpu/pixels.hpp"

#include <algorithm>
#include <array>

#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"
#include "registration/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu/pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns whether any value needs repair.
bool calibrate_row(const ConstArray& frames, const reg::Calibration& calibration, Index y, Range part,
                   float* HWY_RESTRICT row) {
  const Index first = y * frames.shape[2] + part.begin;
  const Index count = part.size();
  with_type(frames.type, [&]<class T>(T) HWY_ATTR {
    const T* raw = view_as<const T>(frames).row(0, y) + part.begin;
    for (Index x = 0; x < count; ++x) row[x] = float(raw[x]);
  });
  if (!calibration.dark.empty()) {
    const float* dark = &calibration.dark.values[first];
    for (Index x = 0; x < count; ++x) row[x] -= dark[x];
  }
  int unusable = 0;
  if (!calibration.gain.empty()) {
    const float* gain = &calibration.gain.values[first];
    for (Index x = 0; x < count; ++x) unusable |= int(!reg::is_usable(row[x] *= gain[x]));
  } else if (!is_integer(frames.type)) {
    for (Index x = 0; x < count; ++x) unusable |= int(!reg::is_usable(row[x]));
  }
  return unusable != 0;
}

/// Passes over the usable values from `x` on.
int next_to_repair(const float* row, int x, int columns) {
  constexpr int together = 32;
  for (; x + together <= columns; x += together) {
    int unusable = 0;
#pragma GCC unroll 1
    for (int i = 0; i < together; ++i) unusable |= int(!reg::is_usable(row[x + i]));
    if (unusable != 0) break;
  }
  while (x < columns && reg::is_usable(row[x])) ++x;
  return x;
}

void calibrate_all(const ConstArray& frames, const reg::Calibration& calibration, Index first, View3<float> band) {
  const auto columns = int(band.columns);
  // From the frame and not from `band`, so that no repair rests on another, or needs another band.
  const auto unrepaired = [&](int y, int x) HWY_ATTR {
    float value = 0;
    calibrate_row(frames, calibration, y, {x, x + 1}, &value);
    return value;
  };
  for (auto y = int(first); y < first + band.rows; ++y) {
    float* row = band.row(0, y - first);
    if (!calibrate_row(frames, calibration, y, {0, columns}, row)) continue;
    for (int x = next_to_repair(row, 0, columns); x < columns; x = next_to_repair(row, x + 1, columns)) {
      row[x] = reg::median_around(y, x, int(frames.shape[1]), columns, unrepaired);
    }
  }
}

void stabilise_all(View3<float> image, float scale) {
  for (Index y = 0; y < image.rows; ++y) {
    float* row = image.row(0, y);
    for (Index x = 0; x < image.columns; ++x) row[x] = reg::stabilised(row[x] * scale);
  }
}

/// `to[x]` becomes the sum of `weights[t] * *source(t, x)`.
template <class Source>
HWY_INLINE void weighted_sum(const reg::Taps& taps, const Source& source, Range run, float* to) {
  const auto sum_at = [&](auto d, auto vectors, Index x) HWY_ATTR {
    constexpr int count = decltype(vectors)::value;
    std::array<hn::Vec<decltype(d)>, count> sums;
    sums.fill(hn::Zero(d));
    for (int t = 0; t < taps.count; ++t) {
      const auto weight = hn::Set(d, taps.weights[t]);
      const float* from = source(t, x);
      RM_UNROLL
      for (int i = 0; i < count; ++i) sums[i] = hn::MulAdd(weight, hn::LoadU(d, from + i * hn::Lanes(d)), sums[i]);
    }
    RM_UNROLL
    for (int i = 0; i < count; ++i) hn::StoreU(sums[i], d, to + x + i * hn::Lanes(d));
    return Index(count * hn::Lanes(d));
  };
  constexpr hn::ScalableTag<float> wide;
  constexpr Index width = HWY_LANES(float);
  Index x = run.begin;
  while (x + 4 * width <= run.end) x += sum_at(wide, std::integral_constant<int, 4>(), x);
  while (x + width <= run.end) x += sum_at(wide, std::integral_constant<int, 1>(), x);
  if (x < run.end && run.size() >= width)
    x = run.end - width + sum_at(wide, std::integral_constant<int, 1>(), run.end - width);
  while (x < run.end) x += sum_at(hn::CappedTag<float, 1>(), std::integral_constant<int, 1>(), x);
}

void filter_all_across(View3<const float> image, reg::Taps taps, View3<float> result) {
  const Index columns = image.columns;
  const Range inside =
      intersect(Range{0, columns}, {std::min<Index>(-taps.first, columns), columns - taps.first - taps.count + 1});
  for (Index y = 0; y < image.rows; ++y) {
    const float* from = image.row(0, y);
    float* to = result.row(0, y);
    weighted_sum(taps, [&](int t, Index x) { return from + (x + taps.first + t); }, inside, to);
    const auto continued = [&](int t, Index x) { return from + reg::within(int(x) + taps.first + t, int(columns)); };
    for (const Range edge : {Range{0, inside.begin}, Range{inside.end, columns}}) {
      for (Index x = edge.begin; x < edge.end; ++x) weighted_sum(taps, continued, {x, x + 1}, to);
    }
  }
}

void filter_all_down(View3<const float> image, reg::Taps taps, View3<float> result) {
  for (int y = 0; y < result.rows; ++y) {
    const auto source = [&](int t, Index x) {
      return image.row(0, reg::within(y + taps.first + t, int(image.rows))) + x;
    };
    weighted_sum(taps, source, {0, image.columns}, result.row(0, y));
  }
}

void take_all_gradients(View3<const float> image, Index first, View3<float> band) {
  const auto last = int(image.columns) - 1;
  for (auto y = int(first); y < first + band.rows; ++y) {
    const float* above = image.row(0, reg::within(y - 1, int(image.rows)));
    const float* below = image.row(0, reg::within(y + 1, int(image.rows)));
    const float* row = image.row(0, y);
    float* HWY_RESTRICT to = band.row(0, y - first);
    to[0] = reg::gradient_magnitude(above[0], below[0], row[0], row[1]);
    for (int x = 1; x < last; ++x) to[x] = reg::gradient_magnitude(above[x], below[x], row[x - 1], row[x + 1]);
    to[last] = reg::gradient_magnitude(above[last], below[last], row[last - 1], row[last]);
  }
}

void add_all(std::span<const float> values, double weight, double* HWY_RESTRICT sums, double* HWY_RESTRICT weights) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    sums[i] += weight * values[i];
    weights[i] += weight;
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(calibrate_all);
HWY_EXPORT(stabilise_all);
HWY_EXPORT(filter_all_across);
HWY_EXPORT(filter_all_down);
HWY_EXPORT(take_all_gradients);
HWY_EXPORT(add_all);

namespace {

class CpuMover final : public reg::Mover {
 public:
  CpuMover(const reg::Calibration& calibration, const Shape& most, Layout& layout)
      : calibration_(calibration),
        team_(floats_to_move(most[2]), most[0] * ceil_div(most[1], rows_moved_together), layout) {}

  void move(const ConstArray& frames, const reg::FrameTaps* taps, View3<float> aligned,
            Workspace& workspace) const override {
    const Index bands = ceil_div(aligned.rows, rows_moved_together);
    team_.for_each_item(aligned.frames * bands, workspace, [&](Index item, float* scratch) {
      const Index frame = item / bands;
      const Index first = item % bands * rows_moved_together;
      move_rows(frame_of(frames, frame), calibration_, taps[frame], first,
                rows_of(frames_of(aligned, {frame, frame + 1}), {first, first + rows_moved_together}), scratch);
    });
  }

 private:
  const reg::Calibration& calibration_;
  Team team_;
};

}  // namespace

void calibrate_rows(const ConstArray& frames, const reg::Calibration& calibration, Index first, View3<float> band) {
  HWY_DYNAMIC_DISPATCH(calibrate_all)(frames, calibration, first, band);
}

void stabilise(View3<float> image, float scale) { HWY_DYNAMIC_DISPATCH(stabilise_all)(image, scale); }

void filter_across(View3<const float> image, reg::Taps taps, View3<float> result) {
  HWY_DYNAMIC_DISPATCH(filter_all_across)(image, taps, result);
}

void filter_down(View3<const float> image, reg::Taps taps, Index first, View3<float> band) {
  taps.first += int(first);
  HWY_DYNAMIC_DISPATCH(filter_all_down)(image, taps, band);
}

void take_gradient(View3<const float> image, Index first, View3<float> band) {
  HWY_DYNAMIC_DISPATCH(take_all_gradients)(image, first, band);
}

void move_rows(const ConstArray& frames, const reg::Calibration& calibration, const reg::FrameTaps& taps, Index first,
               View3<float> band, float* scratch) {
  const auto rows = int(frames.shape[1]);
  const int top = reg::within(int(first) + taps.y.first, rows);
  const int bottom = reg::within(int(first + band.rows) + taps.y.first + reg::ShiftTaps::count - 2, rows);
  const View3<float> row{scratch, 1, 1, band.columns};
  const View3<float> across{
      scratch + stride_for(band.columns), 1, bottom + 1 - top, band.columns, 0, stride_for(band.columns)};
  for (Index y = 0; y < across.rows; ++y) {
    calibrate_rows(frames, calibration, top + y, row);
    filter_across(row, taps.x.taps(), rows_of(across, {y, y + 1}));
  }
  filter_down(across, taps.y.taps(), first - top, band);
}

void add_weighted(std::span<const float> values, double weight, double* sums, double* weights) {
  HWY_DYNAMIC_DISPATCH(add_all)(values, weight, sums, weights);
}

std::unique_ptr<reg::Mover> make_mover(const reg::Calibration& calibration, const Shape& most, Layout& layout) {
  return std::make_unique<CpuMover>(calibration, most, layout);
}

}  // namespace raymill::cpu
#endif
