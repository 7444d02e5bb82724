// The passes over whole sinograms that each back end provides. The methods are written once on top of them.
#pragma once

#include <memory>

#include "core/view.hpp"
#include "correct/samples.hpp"
#include "device/workspace.hpp"

namespace raymill {

/// Sinograms on their side: a line holds one detector pixel's samples, and lines follow in order of (row, column).
struct Lines {
  /// An odd number of pairs of cache lines, so that neighbouring lines do not compete for the cache.
  static constexpr Index pitch_for(Index length) { return round_up(length, 32) | 32; }

  float* data;
  int sinograms;
  int columns;
  int length;
  Index pitch = pitch_for(length);

  [[nodiscard]] RM_HD Index count() const { return Index{sinograms} * columns; }
  [[nodiscard]] RM_HD float* operator[](Index line) const { return data + line * pitch; }
  [[nodiscard]] Lines at(float* other) const { return {other, sinograms, columns, length, pitch}; }
};

/// What replaces a line. Without `first` it stays as it is.
struct Mix {
  const float* first = nullptr;
  float first_weight = 1;
  const float* second = first;
  float second_weight = 0;
  float offset = 0;
};

/// For each detector pixel, how much there is of each of a few functions of the view.
struct Modes {
  const float* basis;    ///< By view, then mode.
  View3<float> amounts;  ///< (row, mode, column), dense.
  /// They are modes of the samples' line integrals. A failing gain is a stripe of even depth only there.
  bool of_logarithms = false;
};

class LineSorter {
 public:
  virtual ~LineSorter() = default;

  /// Sorts each line of finite values in place; equal ones keep their order. `sources`, laid out like the lines, gets
  /// the place that each came from.
  virtual void sort(const Lines& lines, int* sources, Workspace& workspace) const = 0;
};

// A back end's final class also has its `backend`, and `for_each(queue, count, work)` for the work on profiles.

class LineOperations {
 public:
  virtual ~LineOperations() = default;

  // `order` gives the view at each place of a line.
  virtual void gather(View3<const float> projections, const int* order, const Lines& lines, Queue& queue) const = 0;
  virtual void scatter(const Lines& lines, const int* order, View3<float> projections, Queue& queue) const = 0;

  virtual std::unique_ptr<LineSorter> make_sorter(Index most_lines, Index length, Layout& layout) const = 0;
  virtual void unsort(const Lines& sorted, const int* sources, const Lines& lines, Queue& queue) const = 0;

  /// The median at each place over `window` neighbouring columns, mirrored at the detector's edges.
  virtual void median_across(const Lines& lines, int window, const Lines& medians, Queue& queue) const = 0;

  // These give one value a line.
  virtual void sum_roughness(const Lines& lines, float* sums, Queue& queue) const = 0;
  virtual void sum(const Lines& lines, Range places, float* sums, Queue& queue) const = 0;

  /// No mix reads another line that changes.
  virtual void mix(const Mix* mixes, const Lines& lines, Queue& queue) const = 0;
};

class ModeOperations {
 public:
  virtual ~ModeOperations() = default;

  virtual void measure(View3<const float> projections, const Modes& modes, Queue& queue) const = 0;
  virtual void add(const Modes& modes, View3<float> projections, Queue& queue) const = 0;

  /// By a gain for each (row, column).
  virtual void scale(const float* gains, View3<float> projections, Queue& queue) const = 0;
};

}  // namespace raymill
