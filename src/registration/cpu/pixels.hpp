// Steps on the pixels of one frame, on the calling thread. A `band` takes the result's rows from `first` on.
#pragma once

#include <span>

#include "device/cpu/lanes.hpp"
#include "registration/plan.hpp"

namespace raymill::cpu {

inline ConstArray frame_of(const ConstArray& frames, Index at) {
  return crop(frames, {Range{at, at + 1}, {0, frames.shape[1]}, {0, frames.shape[2]}});
}

/// Those of `rows` that the image has.
inline View3<float> rows_of(View3<float> image, Range rows) {
  image.data = image.row(0, rows.begin);
  image.rows = std::min(rows.end, image.rows) - rows.begin;
  return image;
}

/// Takes the first of `frames`, and repairs what is not finite afterwards.
void calibrate_rows(const ConstArray& frames, const reg::Calibration& calibration, Index first, View3<float> band);

void stabilise(View3<float> image, float scale);
void filter_across(View3<const float> image, reg::Taps taps, View3<float> result);
void filter_down(View3<const float> image, reg::Taps taps, Index first, View3<float> band);
void take_gradient(View3<const float> image, Index first, View3<float> band);

/// The most rows of `move_rows`. It reads seven more, and all stay in cache.
inline constexpr Index rows_moved_together = 32;
constexpr Index floats_to_move(Index columns) {
  return (rows_moved_together + reg::ShiftTaps::count) * stride_for(columns);
}

/// Calibrates the first of `frames`, and moves it by its taps.
void move_rows(const ConstArray& frames, const reg::Calibration& calibration, const reg::FrameTaps& taps, Index first,
               View3<float> band, float* scratch);

void add_weighted(std::span<const float> values, double weight, double* sums, double* weights);

}  // namespace raymill::cpu
