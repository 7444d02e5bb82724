// Pads, transforms and filters detector rows on the CPU, a row in each vector lane.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/view.hpp"
#include "device/cpu/fft.hpp"
#include "device/cpu/team.hpp"
#include "filter/formulas.hpp"

namespace raymill::cpu {

/// The rows that share a vector: `depth` rows of each of a few frames. Row r of the batch's frame f has lane
/// f * `depth` + r, and lanes without a row hold zeros. `depth` is a power of two up to `lane_count()`.
class RowBatches {
 public:
  RowBatches(PaddedRow row, int depth, Layout& layout);

  [[nodiscard]] int columns() const { return row_.columns; }
  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] Index count(Index frames) const { return ceil_div(frames, lanes_ / depth_); }
  [[nodiscard]] Range frames_of(Index batch, Index frames) const;

  /// The size of a batch's spectra, and of the scratch for them.
  [[nodiscard]] Index floats() const { return (row_.padded + Index{2}) * lanes_; }

  /// Frequencies 0 to `padded` / 2 of the padded rows of one batch. `rows` has at most `depth` rows a frame,
  /// and may lie in `scratch`.
  void transform(View3<const float> rows, Range frames, float* spectra, float* scratch) const;

 private:
  PaddedRow row_;
  int lanes_;
  int depth_;
  std::unique_ptr<LaneFft> fft_;
};

/// Convolves rows with a filter, and resamples them `oversample`-fold.
class RowFilter {
 public:
  /// `response` is the gain at frequencies 0 to `row.padded` / 2, with the 1 / `row.padded` of unscaled transforms.
  RowFilter(PaddedRow row, const std::vector<float>& response, int oversample, int depth, Index most_frames,
            Layout& layout);

  [[nodiscard]] const RowBatches& batches() const { return batches_; }

  /// The bins in a filtered row, margins included.
  [[nodiscard]] Index period() const { return period_; }

  /// Is called from any thread with each batch's filtered rows, as `period()` vectors.
  using Take = std::function<void(Range frames, const float* bins)>;

  void apply(View3<const float> rows, const Workspace& workspace, const Take& take) const;

  /// For rows that are made a batch at a time: `make` writes those of `frames`, counted from the batch's first.
  void apply(Index frames, const Workspace& workspace, const std::function<void(Range frames, View3<float> rows)>& make,
             const Take& take) const;

 private:
  /// From a batch's spectra to its filtered rows, in place.
  const float* filtered(float* line, const Workspace& workspace) const;

  RowBatches batches_;
  Index period_;
  Index floats_;
  Index frequencies_;
  Slot<const float> gains_;
  std::unique_ptr<LaneFft> inverse_;
  Team team_;
};

}  // namespace raymill::cpu
