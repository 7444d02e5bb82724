#include "correct/kernels.hpp"

#include "device/backends.hpp"

namespace raymill {

Corrector::Corrector(const Correction& correction, const Device& device, Layout& layout)
    : kernel_(RM_FOR_BACKEND(device, correct)), correction_(correction), counts_(layout.zeroed<RepairCounts>(1)) {
  if (!correction.dark) return;
  dark_ = layout.table(correction.dark);
  gain_ = layout.table(correction.gain);
}

void Corrector::apply(const ConstArray& raw, Index first_row, View3<float> line_integrals, Workspace& workspace) const {
  CorrectionTables tables{nullptr, nullptr, correction_.take_logarithm, workspace[counts_]};
  if (correction_.dark) {
    const Index offset = (first_row - correction_.first_row) * raw.shape[2];
    tables.dark = workspace[dark_] + offset;
    tables.gain = workspace[gain_] + offset;
  }
  kernel_(raw, tables, line_integrals, workspace.queue());
}

}  // namespace raymill
