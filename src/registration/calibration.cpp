#include "registration/calibration.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/fail.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"

namespace raymill::reg {
namespace {

constexpr float to_repair = std::numeric_limits<float>::quiet_NaN();

float median_of(std::span<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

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

/// A hard edge would itself be matched, at zero shift. So specks and thin lines are repaired, and the rest fades out.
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
  if (std::ranges::max(distance.values) == 0) reject("the mask hides every pixel; it must be 0 where pixels count");
  calibration.weights = std::move(distance);
}

/// What each pixel of the frames times `sign` hardly ever falls below. Blank frames do not count.
Image floor_of(const Stack& frames, float sign) {
  constexpr Index most_examined = 16;
  Image least(frames.shape[1], frames.shape[2], std::numeric_limits<float>::max());
  Image second = least;
  Index counted = 0;
  for (Index at = 0; at < frames.shape[0]; at += ceil_div(frames.shape[0], most_examined)) {
    const std::span values(&frames.values[at * least.values.size()], least.values.size());
    if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) continue;
    ++counted;
    for (std::size_t i = 0; i < values.size(); ++i) {
      second.values[i] = std::min(second.values[i], std::max(least.values[i], sign * values[i]));
      least.values[i] = std::min(least.values[i], sign * values[i]);
    }
  }
  return counted >= 8 ? second : least;
}

/// The standard deviation from pixel to pixel, from the median difference of neighbours.
float roughness_of(const Image& image) {
  std::vector<float> steps;
  const std::size_t stride = image.values.size() / 4096 * 2 + 1;
  for (std::size_t i = 1; i < image.values.size(); i += stride)
    steps.push_back(std::abs(image.values[i] - image.values[i - 1]));
  return 1.05F * median_of(steps);
}

/// Optics spread a real point over its neighbours along both axes. A bad pixel, row or column has no such skirt.
bool stands_alone(const Image& image, int y, int x, float roughness, bool are_counts) {
  constexpr float least_deviations = 6;
  constexpr float least_skirt = 0.12F;  // Of the peak, in two opposite neighbours: a Gaussian of 0.42 px.
  const auto mirrored = [](Index i, Index length) { return i < 0 ? -i : i < length ? i : 2 * length - 2 - i; };
  const auto at = [&](int down, int right) {
    return image(mirrored(y + down, image.rows), mirrored(x + right, image.columns));
  };
  const float lower_pair = std::min(at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1));
  if (!(at(0, 0) - lower_pair / 2 > (least_deviations - 1) * roughness)) return false;

  std::array<float, 16> around{};
  std::size_t count = 0;
  for (int near = 0; near < 25; ++near) {
    if (std::max(std::abs(near / 5 - 2), std::abs(near % 5 - 2)) == 2) around[count++] = at(near / 5 - 2, near % 5 - 2);
  }
  const float background = median_of(around);
  for (float& value : around) value = std::abs(value - background);
  const float counting = are_counts ? std::sqrt(std::abs(background) + 1) / 2 : 0;
  const float deviation = std::max({1.48F * median_of(around), roughness, counting, 1e-4F * std::abs(background)});
  const float excess = at(0, 0) - background;
  return excess > least_deviations * deviation && lower_pair - 2 * background < least_skirt * excess;
}

}  // namespace

Image Stack::image(Index at) const {
  Image image(shape[1], shape[2]);
  std::copy_n(&values[at * image.values.size()], image.values.size(), image.values.begin());
  return image;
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

void find_bad_pixels(const Stack& frames, bool are_counts, Calibration& calibration) {
  const Index rows = frames.shape[1];
  const Index columns = frames.shape[2];
  std::array<std::vector<Index>, 2> found;  // Hot, and dead.
  cpu::for_each_item(2, [&](Index kind) {
    const Image floor = floor_of(frames, kind == 0 ? 1 : -1);
    const float roughness = roughness_of(floor);
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        if (stands_alone(floor, y, x, roughness, are_counts)) found[kind].push_back(y * columns + x);
      }
    }
  });
  for (const std::vector<Index>& pixels : found) {
    if (!pixels.empty() && calibration.gain.empty()) calibration.gain = Image(rows, columns, 1);
    for (const Index pixel : pixels) calibration.gain.values[pixel] = to_repair;
  }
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
