// How the search asks for the little of a scan that it needs.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "center/lines.hpp"

namespace raymill::center {

/// Bands of rows in some views. Both lists ascend.
struct Picks {
  std::vector<Index> views;
  std::vector<Range> bands;
};

/// A band's mean line integrals, which it may change. `view` and `band` are places in the picks' lists.
using LineVisitor = std::function<void(Index view, Index band, std::span<float> line)>;

struct Sampler {
  Shape shape{};
  std::vector<double> shifts;  ///< The columns by which each view's content is displaced.

  /// Visits each line once, from any thread. A view's rows are already back in place.
  std::function<void(const Picks&, const LineVisitor&)> read;

  /// Told of the bytes that are about to be taken. It may throw.
  std::function<void(Index bytes)> reserve;

  /// Throws if the search is to stop.
  std::function<void()> check;
};

/// The picked lines as (view, band, column), free of spikes, stripes and shifts.
class Samples {
 public:
  /// Stripes are sought in the `spread` places of the picks' views.
  Samples(const Sampler& sampler, const Picks& picks, std::span<const Index> spread);
  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;

  [[nodiscard]] const View3<float>& lines() const { return lines_; }

 private:
  Line values_;
  View3<float> lines_;
};

/// The columns that no view's shift leaves empty.
Range valid_columns(const Sampler& sampler);

}  // namespace raymill::center
