// A patch's rows of pixels, arranged so that neighbouring lanes belong to neighbouring blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "hog/formulas.hpp"

namespace raymill::cpu {

/// Vectors may run this many values past what they need.
inline constexpr int hog_slack = 64;

/// Some of a patch's columns, as `phases` runs of `groups`: column `first + group * stride + phase`.
struct ColumnRun {
  int first = 0;
  int stride = 0;
  int phases = 0;
  int groups = 0;
};

class PatchRows {
 public:
  void open(const hog::Patch& patch, const hog::Rules& rules, const ColumnRun& columns);

  /// 3 where each pixel takes its steepest channel, and else 1.
  [[nodiscard]] int planes() const { return planes_; }

  /// Made grey, resized and with gamma applied. The planes are `plane_stride` apart.
  void read(int row, float* levels, Index plane_stride);

 private:
  /// The image's row from `low_`, with its planes `source_stride_` apart.
  const std::uint8_t* source_planes(int image_row, std::vector<std::uint8_t>& memory) const;

  hog::Patch patch_;
  hog::Rules rules_;
  ColumnRun columns_;
  int planes_ = 1;
  int length_ = 0;  ///< Of a line.
  int low_ = 0;     ///< The first column of the image that is read.
  int width_ = 0;   ///< How many are.
  int source_stride_ = 0;
  std::vector<int> taps_;  ///< From `low_`.
  std::vector<std::uint8_t> above_;
  std::vector<std::uint8_t> below_;
  std::vector<std::uint16_t> blended_;
  std::vector<std::uint8_t> line_;
};

}  // namespace raymill::cpu
