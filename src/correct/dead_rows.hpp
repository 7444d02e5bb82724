// Whole detector rows that see nothing: a failed line, or the gap between two modules.
#pragma once

#include "correct/kernels.hpp"

namespace raymill {

/// Whether a row of the tables has so many dead pixels that the rest may be only noise.
bool may_have_dead_rows(const Correction& correction, Index columns);

/// Gives each of `rows` the nearest live row, if it lies in a gap of at most `widest` between two. The tables must
/// reach that far beyond `rows`, or to the detector's edge.
std::vector<StandIn> stand_ins_for(const Correction& correction, Index columns, const Range& rows, Index widest);

}  // namespace raymill
