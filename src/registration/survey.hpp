// What each pixel does over some frames. All checks of the detector start from this, so the frames are read once.
#pragma once

#include "registration/calibration.hpp"

namespace raymill::reg {

class Survey {
 public:
  /// From this many frames on, one of them may be foreign, though lit like the rest.
  static constexpr Index fewest_to_spare_one = 5;

  /// Of those calibrated frames, in the memory of the last ones if they had the same shape.
  void take(const Stack& frames, std::span<const Index> numbers);

  Index frames_counted = 0;
  ImageView least;
  ImageView most;
  ImageView floor;    ///< What a pixel hardly ever falls below: one of enough frames may.
  ImageView ceiling;  ///< Likewise.

  ImageView mean;
  std::array<ImageView, 2> halves;  ///< The means of the even frames and the odd. A lone frame serves as both.

 private:
  Stack layers_;
};

}  // namespace raymill::reg
