// Forward and back-projection as a matched pair, for iterative solvers.
#pragma once

#include <memory>

#include "raymill/engine.hpp"

namespace raymill {

/// The linear map from a volume to its line integrals, and its transpose. Planned once; any number of threads may
/// share it.
///
/// Arrays are float32, with any strides but the last, and lie on the host or on a GPU. A call starts after the work of
/// their streams, overwrites its output, and has finished when it returns.
class Projector {
 public:
  /// For projections of `shape`, as (view, row, column), or (row, view, column) if `job.scan.order` is `sinograms`.
  /// The volume is the one that `Engine::reconstruct` makes of them with this job, in its axes and unit.
  ///
  /// Of the job it uses the geometry (`scan`'s angles, pixel size, shifts, distances and geometry file, `center`,
  /// `parallel` and `cone.grid`), `precision` and `run`. An unset centre is the geometry's own, or the detector's
  /// middle. Filters, corrections and files of data are ignored; `rows`, binning and a selection of views are refused.
  Projector(const Engine& engine, const Shape& shape, const ReconJob& job);
  Projector(Projector&&) noexcept;
  Projector& operator=(Projector&&) noexcept;
  ~Projector();

  /// (slice, y, x).
  [[nodiscard]] Shape volume_shape() const;
  [[nodiscard]] Shape projection_shape() const;

  void forward(const ConstArray& volume, const Array& projections, const Control& control = {}) const;

  /// The transpose of `forward`: there is no filter and no weight.
  void back(const ConstArray& projections, const Array& volume, const Control& control = {}) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace raymill
