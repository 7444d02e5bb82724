#pragma once

#include "cone/fdk.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// Fills in `column_taps`, `extrapolation`, `row` and `response`, given the detector's size and the kept columns.
void design_filters(const ReconJob& job, Fdk& fdk);

}  // namespace raymill
