// Turns flat and dark frames into a correction's tables.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "correct/kernels.hpp"

namespace raymill {

/// With less of the response that lies on both sides of it, a pixel or a row is dead.
inline constexpr float least_live_share = 0.02F;

/// The mean of a stack of frames, over some of their rows. Threads may add pieces at once.
class FrameMean {
 public:
  /// `box` is the frames to average, and whole rows. Samples that are not finite are left out, and so, for flats, are
  /// rows of zeros: a frame that was never exposed.
  FrameMean(const Box& box, bool skip_blank_rows);

  void add(const Box& piece, const ConstArray& data);
  [[nodiscard]] std::vector<float> mean() const;

 private:
  template <class Sample>
  void add_row(Index row, std::span<const Sample> samples);

  Box box_;
  bool skip_blank_rows_;
  std::vector<double> sums_;
  std::vector<int> added_;                  ///< The frames in each row's sums.
  std::vector<std::vector<int>> left_out_;  ///< Of those, by row and column. Empty for a row that lost no sample.
  std::vector<std::mutex> row_locks_;
};

/// Turns the mean flats of each series, one after another, into flat less dark with NaN for dead pixels, and counts the
/// pixels that are dead in any series. Without `dark`, every pixel has `dark_level`.
Index to_responses(std::span<float> flats, Index series, Index columns, std::span<const float> dark, float dark_level);

/// Linear between the series' `moments`, which rise and are view numbers, and level outside them.
std::vector<FlatBlend> flat_blends(std::span<const double> moments, Index views);

}  // namespace raymill
