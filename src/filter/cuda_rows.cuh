// Transforms and filters detector rows on a GPU. One complex transform carries the same row of two views, so no two
// slices ever meet in one.
#pragma once

#include <vector>

#include "core/view.hpp"
#include "device/cuda/launch.cuh"
#include "device/workspace.hpp"
#include "filter/formulas.hpp"
#include "filter/steps.hpp"

namespace raymill::cuda {

/// Complex rows in order of (pair of views, row): the even view is the real part.
struct PairedRows {
  float2* data;
  int rows;
  int length;

  [[nodiscard]] __device__ float2* row(int pair, int row) const { return data + Index(pair * rows + row) * length; }

  /// `bin` may lie up to one period outside the row.
  [[nodiscard]] __device__ float2 periodic(int pair, int row, int bin) const {
    return this->row(pair, row)[bin < 0 ? bin + length : bin < length ? bin : bin - length];
  }
};

class RowTransform {
 public:
  /// For up to `most_rows` rows in all, counting each pair of views once.
  RowTransform(const PaddedRow& row, Index most_rows, Layout& layout);

  /// The spectra of `sample(view, row, column)`, padded. `capacity` is the number of paired rows to transform, used or
  /// not: each distinct one costs a cuFFT plan.
  template <class Sample>
  PairedRows forward(int views, int rows, Index capacity, Sample sample, Workspace& workspace) const {
    const PaddedRow padding = row_;
    const PairedRows packed{workspace[rows_], rows, padding.padded};
    transform(
        workspace.queue(), {ceil_div(views, 2), rows, padding.padded},
        [=] __device__(int pair, int row, int bin) -> float2 {
          const int column = padding.column_of(bin);
          if (column < 0) return {0, 0};
          return {sample(2 * pair, row, column), 2 * pair + 1 < views ? sample(2 * pair + 1, row, column) : 0};
        },
        [=] __device__(int pair, int row, int bin, float2 value) { packed.row(pair, row)[bin] = value; });
    gpu_queue(workspace.queue()).fft(packed.data, padding.padded, capacity, Direction::forward);
    return packed;
  }

  PairedRows forward(View3<const float> views, Index capacity, Workspace& workspace) const;

 private:
  PaddedRow row_;
  Slot<float2> rows_;
};

/// Turns spectra into filtered rows with `oversample` bins to a column.
class RowFilter {
 public:
  /// `response` covers frequencies 0 to half the padded length.
  RowFilter(const std::vector<float>& response, int oversample, Index most_rows, Layout& layout);

  PairedRows apply(const PairedRows& spectra, int views, Index capacity, Workspace& workspace) const;

 private:
  int oversample_;
  Slot<const float> response_;
  Slot<float2> resampled_;
};

}  // namespace raymill::cuda
