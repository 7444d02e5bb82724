#include "correct/preprocessor.hpp"

namespace raymill {

Range Preprocessing::raw_rows(const Range& rows) const { return {rows.begin * binning.rows, rows.end * binning.rows}; }

bool Preprocessing::needs_all_views() const { return false; }

struct Preprocessor::Kernels {
  const Preprocessing& steps;
  Corrector corrector;
  Slot<float> taken;
};

Preprocessor::Preprocessor(const Preprocessing& steps, const PartLimits& limits, const Device& device, Layout& layout)
    : kernels_(new Kernels{steps, Corrector(steps.correction, {steps.polynomial, steps.binning}, device, layout),
                           layout.scratch<float>(limits.views_per_take * limits.rows_per_take *
                                                 (steps.raw[2] / steps.binning.columns))}) {}

Preprocessor::~Preprocessor() = default;

void Preprocessor::prepare(const RawPart& /*part*/, Workspace& /*workspace*/) const {}

View3<float> Preprocessor::take(const RawPart& part, const Range& views, const Range& rows,
                                Workspace& workspace) const {
  const Preprocessing& steps = kernels_->steps;
  const Range columns{0, steps.raw[2]};
  const Box wanted{views, steps.raw_rows(rows), columns};
  const View3<float> taken{workspace[kernels_->taken], views.size(), rows.size(), columns.end / steps.binning.columns};
  kernels_->corrector.apply(crop(part.samples, relative_to(wanted, {part.views, steps.raw_rows(part.rows), columns})),
                            {views.begin, wanted[1].begin, part.counted_rows}, taken, workspace);
  return taken;
}

RepairCounts Preprocessor::counts(const Workspace& workspace) const { return kernels_->corrector.counts(workspace); }

}  // namespace raymill
