// Averages of aligned frames, and the base that is built from them.
#pragma once

#include <algorithm>
#include <span>

#include "device/cpu/cpu_device.hpp"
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

/// The shifts of frames against the one that most others match. There are none if all are blank.
struct Alignment {
  std::vector<FrameShift> shifts;
  Index reference = 0;
};

/// Matches calibrated frames on the host, again and again in the same memory: fresh pages cost as much as transforms.
class Aligner {
 public:
  /// `kernel` may be empty, and must outlive it.
  Aligner(const Image& kernel, const MatchOptions& match);

  /// Of every `step`th frame from `first`.
  [[nodiscard]] std::vector<FrameShift> against(ImageView base, const Stack& frames, const Calibration& calibration,
                                                Index first = 0, Index step = 1) const;

  /// Against the first frame that most others match, or of a few that were tried the best.
  [[nodiscard]] Alignment against_best(const Stack& frames, const Calibration& calibration) const;

  /// The same for a check, which gets no shifts if all that counts of a frame is blank.
  Alignment operator()(const Stack& frames, const Calibration& calibration) const;

  const std::shared_ptr<BlockCache> pages = pages_for_plans();

 private:
  const Image& kernel_;
  MatchOptions match_;
  std::shared_ptr<Device> host_ = cpu::open_device();
};

/// What is left to do to frames that have had the dark and the gain.
Calibration rest_of(const Calibration& calibration);

struct BuiltBase {
  Image image;
  Index first = 0;     ///< The frame in whose position it lies.
  Index averaged = 1;  ///< How many went into it.
  /// How far the frames lie from it along an axis, at most. Unknown unless several matched.
  std::optional<float> reach{};
};

/// From calibrated frames, on all cores. `rough` is their alignment, if a check has found that already.
/// Shifts that are sure are measured again, against the mean, only if it `always_refines`.
BuiltBase build_base(const Stack& frames, const Calibration& calibration, const Aligner& align, Alignment rough,
                     bool always_refines);

}  // namespace raymill::reg
