// Leaves out the views, flats and darks that the user does not want.
#pragma once

#include "io/scan.hpp"

namespace raymill {

/// Also sets `view_numbers`, and adds a fact for each list that got shorter.
void apply_selection(const Selection& selection, Scan& scan);

}  // namespace raymill
