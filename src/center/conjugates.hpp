// The lines of a cone-beam scan that mirror each other exactly.
#pragma once

#include "center/cone.hpp"

namespace raymill::center {

/// A guess at what is sought. A rough column will do: it only straightens the lines a little.
struct Pose {
  double column;  ///< In the source's row.
  double roll;
  bool reversed;
};

/// In the plane of the orbit, the rays of neighbouring views sort into parallel beams, which have opposites.
class MidPlane {
 public:
  /// Reads the rows that a roll within `roll_reach` of the fan's needs.
  MidPlane(const Sampler& sampler, const Fan& fan, double roll_reach);

  [[nodiscard]] std::vector<Opposites> opposites(const Pose& pose) const;

 private:
  Picks choose(const Sampler& sampler, double roll_reach);
  [[nodiscard]] Range rebin(const View3<float>& sinogram, std::span<const double> fan_angles, double direction,
                            Line& line) const;

  const Fan& fan_;
  Range valid_;
  std::vector<double> directions_;
  std::vector<std::pair<double, Index>> orbit_;  ///< Angles and places in the picks, in order, over three turns.
  double widest_step_ = 0;
  Picks picks_;
  Samples samples_;
};

/// The mean of a whole turn's views shows the sample spun about its axis, so all of it is its own mirror image.
class MeanView {
 public:
  MeanView(const Sampler& sampler, const Fan& fan, double roll_reach);

  [[nodiscard]] std::vector<Opposites> opposites(const Pose& pose) const;

 private:
  const Fan& fan_;
  Range valid_;
  double steepest_;  ///< The tangent of the greatest roll.
  std::vector<Range> bands_;
  Line image_;
};

bool is_whole_turn(const Fan& fan);

}  // namespace raymill::center
