// What is known of the detector's pixels: darks, flats, a mask, and those that are hot or dead.
#pragma once

#include "device/cpu/large_vector.hpp"
#include "registration/plan.hpp"

namespace raymill::reg {

/// Frames of one size, as floats. They start unset.
struct Stack {
  explicit Stack(const Shape& shape = {}) : shape(shape), values(count_of(shape)) {}

  [[nodiscard]] View3<float> frame(Index at) { return {&values[at * shape[1] * shape[2]], 1, shape[1], shape[2]}; }
  [[nodiscard]] ConstArray array(const Range& frames) const {
    return {.data = &values[frames.begin * shape[1] * shape[2]], .shape = {frames.size(), shape[1], shape[2]}};
  }
  [[nodiscard]] ImageView view(Index at) const {
    return {shape[1], shape[2], std::span(values).subspan(at * shape[1] * shape[2], shape[1] * shape[2])};
  }
  [[nodiscard]] Image image(Index at) const { return Image(view(at)); }
  [[nodiscard]] bool is_blank(Index at) const;

  Shape shape;
  cpu::LargeVector<float> values;
};

/// A copy of one stack or two, made on all cores.
Stack joined(const Stack& first, const Stack& second = Stack());

/// Any of the images may be empty. Pixels that the flat shows to be dead, and lone masked ones, are to be repaired.
Calibration calibration_of(const Image& dark, const Image& flat, const Image& mask);

/// A hard edge would itself be matched, at zero shift. So specks and thin lines are repaired, and the rest fades out.
void add_mask(const Image& mask, Calibration& calibration);

/// Host frames become those of `stack` from `first` on.
void calibrate_into(Stack& stack, Index first, const ConstArray& frames, const Calibration& calibration);
Stack calibrated_stack(const ConstArray& frames, const Calibration& calibration);

/// 1 where a pixel is repaired, else 0.
Image repaired_pixels(const Calibration& calibration, Index rows, Index columns);

/// A calibrated image in the detector's own units.
Image uncalibrated(Image image, const Calibration& calibration);

}  // namespace raymill::reg
