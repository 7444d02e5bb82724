// Averages of aligned frames, and the base that is built from them.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "device/device.hpp"
#include "registration/calibration.hpp"

namespace raymill::reg {

inline bool is_good(const FrameShift& shift) { return shift.flag == ShiftFlag::good; }
inline Index good_among(std::span<const FrameShift> shifts) { return std::ranges::count_if(shifts, is_good); }

std::vector<FrameTaps> taps_for(std::span<const FrameShift> shifts);

/// Each pixel is the mean of the good frames that cover it.
class AlignedMean {
 public:
  /// Of a `band` of the rows.
  AlignedMean(Index rows, Index columns, Range band);

  /// `piece` holds the rows and columns of `box`, of one frame that was moved back by `shift`.
  void add(const Box& box, View3<const float> piece, const FrameShift& shift);
  /// Sets those rows.
  void finish(Image& mean) const;

 private:
  Index rows_;
  Index columns_;
  Range band_;
  std::vector<double> sums_;
  std::vector<double> weights_;
};

/// Raises the least confidence for a base of few counts, with which others coincide by chance.
MatchOptions wary_of_chance(MatchOptions match, ImageView counts);

/// The plan calibrates `frames`. A `host` that is used again keeps its memory warm.
std::vector<FrameShift> match_on_host(const Plan& plan, const ConstArray& frames, Device& host);

struct BuiltBase {
  Image image;
  Index first = 0;     ///< The frame in whose position it lies.
  Index averaged = 1;  ///< How many went into it.
};

/// From calibrated frames, on all cores. `kernel` may be empty.
BuiltBase build_base(const Stack& frames, bool are_counts, const Calibration& calibration, const Image& kernel,
                     const MatchOptions& match);

/// The shifts of calibrated frames against the one that most others match. There are none if all are blank.
using Aligner = std::function<std::vector<FrameShift>(const Stack& frames, const Calibration& calibration)>;

/// `kernel` must outlive it.
Aligner aligner_for(const Image& kernel, const MatchOptions& match);

}  // namespace raymill::reg
