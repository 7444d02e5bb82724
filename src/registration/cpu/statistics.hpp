// What each pixel does over some frames, on the calling thread.
#pragma once

#include <span>

#include "registration/calibration.hpp"

namespace raymill::cpu {

/// The means are of all frames, the even and the odd. A lone frame serves as both.
enum PixelStatistic : std::uint8_t {
  of_least,
  of_most,
  of_mean,
  of_even,
  of_odd,
  of_floor,
  of_ceiling,
  all_statistics
};

inline constexpr Index most_spared = 3;

/// Sets those `pixels` of a frame of `results` for each statistic. `spared` values lie below the floor, and as many
/// above the ceiling; if none do, `results` need not have those two.
void take_statistics(std::span<const reg::ImageView> frames, Index spared, Range pixels, reg::Stack& results);

}  // namespace raymill::cpu
