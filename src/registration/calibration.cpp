#include "registration/calibration.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/defects.hpp"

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

Image Stack::image(Index at) const {
  Image image(shape[1], shape[2]);
  std::copy_n(&values[at * image.values.size()], image.values.size(), image.values.begin());
  return image;
}

Image Stack::mean(Index first, Index step, float sign) const {
  Image mean(shape[1], shape[2]);
  const float share = sign / float(ceil_div(shape[0] - first, step));
  for_each_run([&](Range pixels) {
    for (Index at = first; at < shape[0]; at += step) {
      const float* frame = &values[at * mean.values.size()];
      for (Index i = pixels.begin; i < pixels.end; ++i) mean.values[i] += share * frame[i];
    }
  });
  return mean;
}

bool Stack::is_blank(Index at) const {
  const std::span frame(&values[at * shape[1] * shape[2]], shape[1] * shape[2]);
  return std::ranges::adjacent_find(frame, std::not_equal_to()) == frame.end();
}

void Stack::for_each_run(const std::function<void(Range)>& work) const {
  cpu::for_each_run_of_rows({1, shape[1], shape[2]},
                            [&](Range rows) { work({rows.begin * shape[2], rows.end * shape[2]}); });
}

Calibration calibration_of(const Image& dark, const Image& flat, const Image& mask) {
  Calibration calibration{.dark = dark};
  if (!flat.empty()) calibration.gain = gain_of(dark, flat);
  if (!mask.empty()) add_mask(mask, calibration);
  return calibration;
}

Image calibrated(const ConstArray& frames, const Calibration& calibration) {
  Image image(frames.shape[1], frames.shape[2]);
  cpu::calibrate_frame(frames, calibration, {image.values.data(), 1, image.rows, image.columns});
  return image;
}

Stack calibrated_stack(const ConstArray& frames, const Calibration& calibration) {
  Stack stack(frames.shape);
  cpu::for_each_item(frames.shape[0], [&](Index at) {
    cpu::calibrate_frame(crop(frames, {Range{at, at + 1}, {0, frames.shape[1]}, {0, frames.shape[2]}}), calibration,
                         stack.frame(at));
  });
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
