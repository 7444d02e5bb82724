// Whole detector rows that see nothing: a failed line, or the gap between two modules.
#pragma once

#include <span>
#include <vector>

#include "correct/kernels.hpp"

namespace raymill {

/// Of a detector row that the tables hold. Dead pixels count as zero.
double mean_response(const Correction& correction, Index columns, Index row);

/// Whether a row of the tables is faint, or has so many dead pixels that the rest may be only noise. `profile` is the
/// mean response of every row of the detector, or zero where that is unknown.
bool may_have_dead_rows(const Correction& correction, Index columns, std::span<const double> profile);

/// How much signal each of some detector rows has.
class RowHealth {
 public:
  /// Any tables must hold `rows`. The `lost` ones have no signal, whatever their flats say.
  RowHealth(const Correction& correction, Index columns, const Range& rows, const std::vector<Index>& lost,
            std::vector<double> profile);

  /// Gives each of `rows` the nearest live row, if it lies in a gap of at most `widest` between two. This must know
  /// the rows that far beyond them, or to the detector's edge.
  [[nodiscard]] std::vector<StandIn> stand_ins_for(const Range& rows, Index widest) const;

  /// Whether it has no signal, only what read noise gives, or very little in a band with a sharp edge.
  [[nodiscard]] bool is_dead(Index row) const { return is_dead_[row - rows_.begin]; }

 private:
  Range rows_;
  std::vector<double> profile_;
  std::vector<bool> is_dead_;
};

}  // namespace raymill
