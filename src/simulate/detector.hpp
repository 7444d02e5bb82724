// Turns line integrals into the counts of an imperfect detector.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/box.hpp"
#include "raymill/array.hpp"

namespace raymill {

struct DetectorModel {
  Index rows = 0;
  Index columns = 0;
  double photons = 0;
  double unevenness = 0;
  bool noise = false;
  Index seed = 0;
  float dark_level = 100;
};

/// The column of the axis: the one given, which must be on the detector, or else the middle.
double center_on_detector(std::optional<double> center, Index columns);

/// Gives one row's line integrals.
using RowProjector = std::function<void(Index frame, Index row, std::span<float> sums)>;

/// What the detector looks at.
enum class Subject : std::uint8_t { sample, beam, darkness };

/// Any number of threads may share one. A pixel's noise depends only on the seed and on where and when it lies.
class Detector {
 public:
  explicit Detector(const DetectorModel& model);

  /// Throws if some count could exceed 65535.
  void check_counts_fit_uint16() const;

  /// Fills `into`, of uint16 or float32, with the whole rows in `box`. Only a sample needs `project`.
  void record(Subject subject, const RowProjector& project, const Box& box, const Array& into) const;

 private:
  void draw_deviates(std::uint64_t stream, std::span<float> deviates) const;

  DetectorModel model_;
  std::vector<float> column_gains_;
  std::vector<float> row_gains_;
  std::vector<float> column_offsets_;
  std::vector<float> row_offsets_;
  std::vector<float> normal_table_;
};

}  // namespace raymill
