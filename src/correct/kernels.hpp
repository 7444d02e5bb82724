// The one pass that takes samples through flats, darks, repair, the logarithm, the polynomial and binning.
#pragma once

#include <memory>
#include <vector>

#include "core/view.hpp"
#include "correct/formulas.hpp"
#include "device/workspace.hpp"

namespace raymill {

/// Whole blocks of line integrals are averaged; columns and rows left over at the far edges are dropped.
struct Binning {
  Index columns = 1;
  Index rows = 1;
};

/// A dead detector row, and the live one whose samples it takes.
struct StandIn {
  Index dead;
  Index live;
};

/// How a scan's samples become line integrals.
struct Correction {
  SampleRules rules;
  Range rows{};  ///< The detector rows that the tables hold, whole.
  std::shared_ptr<const std::vector<float>> dark{};
  std::shared_ptr<const std::vector<float>> response{};  ///< For one series of flats after another. See `RowFlats`.
  std::vector<FlatBlend> blends{};                       ///< One a view, or empty with a single series.
  Index dead_pixels = 0;
  std::vector<StandIn> stand_ins{};
  /// If any detector row has no data, 1 for each such and 0 for the rest. Nothing in them counts as repaired.
  std::vector<std::uint8_t> is_empty_row{};
};

/// What becomes of the line integrals.
struct Finish {
  std::vector<float> polynomial{};
  Binning binning{};
  /// Leaves out the logarithm, for steps that come before it. Repairs are those that its line integrals would get.
  /// Not with a polynomial or binning.
  bool as_transmission = false;
};

/// All that a kernel needs, with views and rows counted from the first of its input.
struct CorrectionTables {
  SampleRules rules;
  const float* dark;
  const float* response;
  Index series_stride;
  const FlatBlend* blends;
  Polynomial polynomial;
  Binning binning;
  bool as_transmission;
  Range counted_rows;
  const std::uint8_t* is_empty_row;
  RepairCounts* counts;

  template <class Raw>
  [[nodiscard]] RM_HD RawRow<Raw> row_of(const View3<const Raw>& raw, Index view, Index row) const {
    return {raw.row(view, row), flats_of(dark, response, series_stride, blends, view, row * raw.columns),
            static_cast<int>(raw.columns), rules};
  }

  [[nodiscard]] RM_HD bool counts_row(Index row) const {
    return row >= counted_rows.begin && row < counted_rows.end && (is_empty_row == nullptr || is_empty_row[row] == 0);
  }
};

// Each fills `corrected` with finite values and adds to the counts.
namespace cpu {
void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Queue& queue);
}
namespace cuda {
void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Queue& queue);
}
namespace opencl {
void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Queue& queue);
}

/// Where some samples lie in their scan.
struct RawPlace {
  Index first_view = 0;
  Index first_row = 0;
  Range counted_rows{};
};

class Corrector {
 public:
  Corrector(const Correction& correction, const Finish& finish, const Device& device, Layout& layout);

  /// `raw` is (view, row, column), in whole rows.
  void apply(const ConstArray& raw, const RawPlace& place, View3<float> corrected, Workspace& workspace) const;
  [[nodiscard]] RepairCounts counts(const Workspace& workspace) const { return workspace.fetch(counts_); }

 private:
  decltype(&cpu::correct) kernel_;
  Correction correction_;
  Finish finish_;
  Slot<const float> dark_;
  Slot<const float> response_;
  Slot<const FlatBlend> blends_;
  Slot<const std::uint8_t> is_empty_row_;
  Slot<const float> polynomial_;
  Slot<RepairCounts> counts_;
};

}  // namespace raymill
