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

/// Sets those `pixels` of a frame of `results` for each statistic. One value lies below the floor, and one above the
/// ceiling; `results` need not have those two.
void take_statistics(std::span<const reg::ImageView> frames, Range pixels, reg::Stack& results);

}  // namespace raymill::cpu
