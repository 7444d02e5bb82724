#pragma once

#include <memory>
#include <vector>

#include "core/view.hpp"
#include "correct/formulas.hpp"
#include "device/workspace.hpp"

namespace raymill {

/// How a scan's samples become line integrals.
struct Correction {
  bool take_logarithm = true;
  Index first_row = 0;  ///< The detector row at which `dark` and `gain` start.
  /// Whole rows, or null where the samples are already corrected. See `RawRow`.
  std::shared_ptr<const std::vector<float>> dark{};
  std::shared_ptr<const std::vector<float>> gain{};
  Index dead_pixels = 0;
};

/// A correction's tables where a kernel finds them, from the first row of its input on.
struct CorrectionTables {
  const float* dark;
  const float* gain;
  bool take_logarithm;
  RepairCounts* counts;

  template <class Raw>
  [[nodiscard]] RM_HD RawRow<Raw> row_of(const View3<const Raw>& raw, Index view, Index row) const {
    const Index offset = dark != nullptr ? row * raw.columns : 0;
    return {raw.row(view, row), dark + offset, gain + offset, static_cast<int>(raw.columns), take_logarithm};
  }
};

// Each writes finite line integrals and adds to the counts.
namespace cpu {
void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> line_integrals, Queue& queue);
}
namespace cuda {
void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> line_integrals, Queue& queue);
}

class Corrector {
 public:
  Corrector(const Correction& correction, const Device& device, Layout& layout);

  /// `raw` is (view, row, column), in whole rows from detector row `first_row` on.
  void apply(const ConstArray& raw, Index first_row, View3<float> line_integrals, Workspace& workspace) const;
  [[nodiscard]] RepairCounts counts(const Workspace& workspace) const { return workspace.fetch(counts_); }

 private:
  decltype(&cpu::correct) kernel_;
  Correction correction_;
  Slot<const float> dark_;
  Slot<const float> gain_;
  Slot<RepairCounts> counts_;
};

}  // namespace raymill
