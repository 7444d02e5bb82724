// Transforms and filters detector rows on a GPU. One complex transform carries the same row of two views, so no two
// slices ever meet in one.
#pragma once

#include <optional>
#include <vector>

#include "core/view.hpp"
#include "filter/cuda_lines.cuh"
#include "filter/formulas.hpp"
#include "filter/steps.hpp"

namespace raymill::cuda {

/// Loads `sample(view, row, column)`, padded, as lines of (pair of views, row). The even view is the real part.
template <class Sample>
struct PaddedPairs {
  Sample sample;
  PaddedRow padding;
  int views;

  __device__ float2 operator()(int pair, int row, int bin) const {
    // Loads that no branch guards all travel at once.
    const int column = padding.column_of(bin);
    const float even = sample(2 * pair, row, max(column, 0));
    const float odd = sample(min(2 * pair + 1, views - 1), row, max(column, 0));
    return {column < 0 ? 0 : even, column < 0 || 2 * pair + 1 == views ? 0 : odd};
  }
};

/// Such lines in memory. It serves a `LineTransform` as its load and as its store.
struct PairedRows {
  float2* data;
  int rows;
  int length;

  [[nodiscard]] __device__ float2* row(int pair, int row) const { return data + Index(pair * rows + row) * length; }

  /// `bin` may lie up to one period outside the row.
  [[nodiscard]] __device__ float2 periodic(int pair, int row, int bin) const {
    return this->row(pair, row)[bin < 0 ? bin + length : bin < length ? bin : bin - length];
  }

  __device__ float2 operator()(int pair, int row, int bin) const { return this->row(pair, row)[bin]; }

  template <class Line>
    requires std::is_class_v<Line>
  __device__ void operator()(int pair, int row, const Line& line) const {
    each_in_block(length, [&, to = this->row(pair, row)](int bin) { to[bin] = line(bin); });
  }
};

/// Applies the filter's response to one bin of a spectrum of `length` bins.
struct FilterGain {
  const float* response;
  int nyquist;
  int length;

  __device__ float2 operator()(int bin, float2 value) const {
    const int k = abs(frequency_of(bin, length));
    const float gain = k > nyquist ? 0 : gain_at(k, response, nyquist, length > 2 * nyquist + 1);
    return {gain * value.x, gain * value.y};
  }
};

/// Loads filtered spectra, with zeros between their halves.
struct LengthenedSpectra {
  PairedRows spectra;
  FilterGain gain;

  __device__ float2 operator()(int pair, int row, int bin) const {
    return gain(bin,
                spectra.periodic(pair, row, max(-gain.nyquist, min(frequency_of(bin, gain.length), gain.nyquist))));
  }
};

/// Makes filtered rows with `oversample` bins to a column.
class RowFilter {
 public:
  /// `response` covers frequencies 0 to half the padded length. `most_rows` counts each pair of views once.
  RowFilter(const PaddedRow& row, const std::vector<float>& response, int oversample, Index most_rows, Layout& layout);

  /// Filters `sample(view, row, column)`, and hands the lines to `store` as a `LineTransform` does.
  template <class Sample, class Store>
  void apply(int views, int rows, Sample sample, Store store, Workspace& workspace) const {
    const Lines lines{ceil_div(views, 2), rows};
    const PaddedPairs<Sample> load{sample, row_, views};
    const FilterGain gain{workspace[response_], row_.padded / 2, length_};
    if (!resampling_) {
      transform_.filter(lines, load, gain, store, workspace);
      return;
    }
    const PairedRows spectra{workspace[spectra_], rows, row_.padded};
    transform_.run<Direction::forward>(lines, load, spectra, workspace);
    resampling_->run<Direction::inverse>(lines, LengthenedSpectra{spectra, gain}, store, workspace);
  }

 private:
  PaddedRow row_;
  int length_;
  LineTransform transform_;
  std::optional<LineTransform> resampling_;
  Slot<const float> response_;
  Slot<float2> spectra_;
};

}  // namespace raymill::cuda
