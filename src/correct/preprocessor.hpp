// From raw samples to the line integrals that both geometries filter.
#pragma once

#include <memory>
#include <optional>

#include "correct/kernels.hpp"
#include "correct/paganin/plan.hpp"
#include "correct/stripes/plan.hpp"

namespace raymill {

/// Every step of a job, settled and in pixels. It does not depend on the device.
struct Preprocessing {
  Shape raw{};  ///< Views, rows and columns of the scan.
  Binning binning;
  Correction correction;
  Domain domain = Domain::transmission;  ///< Of the corrected samples, before any logarithm.
  std::optional<float> zinger_threshold{};
  std::optional<StripePlan> stripes{};
  std::optional<PaganinPlan> paganin{};
  std::vector<float> polynomial{};
  bool as_transmission = false;  ///< See `Finish`.

  /// The raw rows that the steps read on each side of a row.
  [[nodiscard]] Index halo() const;

  /// The raw rows that these binned rows depend on, halos included.
  [[nodiscard]] Range raw_rows(const Range& rows) const;

  /// Whether a step works on whole sinograms, so that a part must bring every view.
  [[nodiscard]] bool needs_all_views() const;
};

/// One piece of a batch's input, on the device.
struct RawPart {
  ConstArray samples;  ///< (view, row, column), holding `raw_rows(rows)`.
  Range views;
  Range rows;  ///< Binned.
  /// The raw rows whose repairs this batch counts. Batches overlap, and each sample is to be counted once.
  Range counted_rows;
};

/// The most that a `Preprocessor` is asked for.
struct PartLimits {
  Index part_views;
  Index part_rows;
  Index views_per_take = 0;  ///< `take_into` has no limit.
  Index rows_per_take = 0;
};

/// `prepare` a part, then `take` each of its samples once.
class Preprocessor {
 public:
  /// Takes no device memory. `steps` must outlive it.
  Preprocessor(const Preprocessing& steps, const PartLimits& limits, const Device& device, Layout& layout);
  ~Preprocessor();

  /// Runs the steps that need a whole part at once.
  void prepare(const RawPart& part, Workspace& workspace) const;

  /// Finite line integrals of some of the part's views and binned rows, in absolute indices. The caller may overwrite
  /// them, and they last until the next call.
  View3<float> take(const RawPart& part, const Range& views, const Range& rows, Workspace& workspace) const;

  /// The same, into the caller's memory on the device.
  void take_into(View3<float> taken, const RawPart& part, const Range& views, const Range& rows,
                 Workspace& workspace) const;

  [[nodiscard]] RepairCounts counts(const Workspace& workspace) const;

 private:
  struct Kernels;
  std::unique_ptr<const Kernels> kernels_;
};

}  // namespace raymill
