#include "registration/calibration.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/defects.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

Image gain_of(const Image& dark, Image flat) {
  for (std::size_t i = 0; i < dark.values.size(); ++i) flat.values[i] -= dark.values[i];
  std::vector<float> lit;
  std::ranges::copy_if(flat.values, std::back_inserter(lit), [](float value) { return value > 0 && is_usable(value); });
  if (lit.empty()) reject("the flats are nowhere brighter than the darks");
  const float typical = median_of(lit);
  for (float& value : flat.values) value = value > 0.01F * typical && is_usable(value) ? typical / value : to_repair;
  return flat;
}

/// Steps to the nearest pixel at distance 0, along the axes and diagonals.
void spread_distances(Image& distance) {
  const Index pixels = std::ssize(distance.values);
  for (const int way : {1, -1}) {
    for (Index i = way > 0 ? 0 : pixels - 1; i >= 0 && i < pixels; i += way) {
      for (const auto& [down, right] : {std::pair{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}}) {
        const float there = distance(within(int(i / distance.columns) + way * down, int(distance.rows)),
                                     within(int(i % distance.columns) + way * right, int(distance.columns)));
        distance.values[i] = std::min(distance.values[i], there + (down * right != 0 ? 1.414F : 1));
      }
    }
  }
}

}  // namespace

void add_mask(const Image& mask, Calibration& calibration) {
  const float fade = taper_for(float(std::min(mask.rows, mask.columns)));
  constexpr int most_in_speck = 4;  // Of the 3 x 3 around it.
  const auto rows = int(mask.rows);
  const auto columns = int(mask.columns);
  if (calibration.gain.empty()) calibration.gain = Image(rows, columns, 1);
  Image distance(rows, columns, fade);
  for (int i = 0; i < rows * columns; ++i) {
    if (mask.values[i] == 0) continue;
    int masked = 0;
    for (int near = 0; near < 9; ++near) {
      masked += int(mask(within(i / columns + near / 3 - 1, rows), within(i % columns + near % 3 - 1, columns)) != 0);
    }
    if (masked > most_in_speck) distance.values[i] = 0;
    calibration.gain.values[i] = masked > most_in_speck ? 0 : to_repair;
  }
  if (std::ranges::min(distance.values) > 0) return;
  spread_distances(distance);
  for (float& value : distance.values) value = power_of({phasor(value / fade / 4).im, 0});
  for (std::size_t i = 0; i < calibration.weights.values.size(); ++i)
    distance.values[i] = std::min(distance.values[i], calibration.weights.values[i]);
  if (std::ranges::max(distance.values) == 0) reject("the mask hides every pixel; it must be 0 where pixels count");
  calibration.weights = std::move(distance);
}

bool Stack::is_blank(Index at) const {
  const std::span frame = view(at).values;
  return std::ranges::adjacent_find(frame, std::not_equal_to()) == frame.end();
}

Stack joined(const Stack& first, const Stack& second) {
  Stack both({first.shape[0] + second.shape[0], first.shape[1], first.shape[2]});
  float* to = both.values.data();
  for (const Stack* part : {&first, &second}) {
    for_each_run(std::ssize(part->values),
                 [=](Range run) { std::copy_n(&part->values[run.begin], run.size(), to + run.begin); });
    to += part->values.size();
  }
  return both;
}

Calibration calibration_of(const Image& dark, const Image& flat, const Image& mask) {
  Calibration calibration{.dark = dark};
  if (!flat.empty()) calibration.gain = gain_of(dark, flat);
  if (!mask.empty()) add_mask(mask, calibration);
  return calibration;
}

void calibrate_into(Stack& stack, Index first, const ConstArray& frames, const Calibration& calibration) {
  const Index band = ceil_div(Index{1} << 19, frames.shape[2]);  // A huge page, which one thread then clears.
  const Index bands = ceil_div(frames.shape[1], band);
  cpu::for_each_item(frames.shape[0] * bands, [&](Index item) {
    const Index top = item % bands * band;
    cpu::calibrate_rows(cpu::frame_of(frames, item / bands), calibration, top,
                        cpu::rows_of(stack.frame(first + item / bands), {top, top + band}));
  });
}

Stack calibrated_stack(const ConstArray& frames, const Calibration& calibration) {
  Stack stack(frames.shape);
  calibrate_into(stack, 0, frames, calibration);
  return stack;
}

Image repaired_pixels(const Calibration& calibration, Index rows, Index columns) {
  Image repaired(rows, columns);
  std::ranges::transform(calibration.gain.values, repaired.values.begin(),
                         [](float gain) { return float(std::isnan(gain)); });
  return repaired;
}

Image uncalibrated(Image image, const Calibration& calibration) {
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    if (!calibration.gain.empty() && calibration.gain.values[i] > 0) image.values[i] /= calibration.gain.values[i];
    if (!calibration.dark.empty()) image.values[i] += calibration.dark.values[i];
  }
  return image;
}

}  // namespace raymill::reg
