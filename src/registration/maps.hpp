// What is done to the shifts of a scan, once all are known. Flagged frames take no part.
#pragma once

#include <span>

#include "raymill/array.hpp"
#include "raymill/shift.hpp"

namespace raymill::reg {

/// Subtracts the mean shift, and with `tilts` the least-squares plane over a scan whose lines are `columns` long.
void remove_descan(std::span<FrameShift> shifts, Index columns, bool tilts);

/// Negates dy if asked, and then turns the shifts from x towards y.
void turn_shifts(std::span<FrameShift> shifts, bool flip_y, double degrees);

}  // namespace raymill::reg
