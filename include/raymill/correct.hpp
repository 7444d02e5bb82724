// The corrections on their own, from one array to another.
#pragma once

#include <string>
#include <vector>

#include "raymill/engine.hpp"
#include "raymill/options.hpp"

namespace raymill {

struct CorrectReport {
  Shape shape{};                           ///< Of the result, with its axes in the input's order.
  Values values = Values::line_integrals;  ///< What the result holds, and so `scan.values` for the next step.
  std::vector<std::string> devices;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;

  Index dead_pixels = 0;  ///< These count as a `ReconReport`'s do.
  Index repaired_samples = 0;
  Index clipped_samples = 0;

  double seconds = 0;
};

/// Does to `scan` what `engine.reconstruct` would do before it filters, on the host or a GPU. Of the job it uses
/// `scan`, `steps`, `rows`, `dry_run` and `run`. Angles may be left out: the views are then taken to be in order.
///
/// | Step alone      | `scan.values`                      | `steps`                                  |
/// |-----------------|------------------------------------|------------------------------------------|
/// | Flats and darks | `counts`                           | `logarithm = false`                      |
/// | Zingers         | `transmission` or `line_integrals` | `logarithm = false`, `zingers`           |
/// | Stripes         | `transmission` or `line_integrals` | `logarithm = false`, `stripes`           |
/// | Paganin         | `transmission` or `line_integrals` | `logarithm = false`, `delta_beta`        |
/// | Logarithm       | `transmission`                     | The defaults, or `clip_low`, `clip_high` |
/// | Polynomial, bin | `line_integrals`                   | `polynomial`, `bin`                      |
///
/// Line integrals stay line integrals. Other values become them too, or with `logarithm` off become transmission.
///
/// `result` is float32, has the shape that a dry run reports, and shares no memory with the projections. Work waits for
/// the arrays' streams, and is complete when the call returns.
CorrectReport correct(const Engine& engine, const ScanArrays& scan, const Array& result, const ReconJob& job,
                      const Control& control = {});

Options options_of(StepOptions& steps);

}  // namespace raymill
