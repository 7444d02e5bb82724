// One slice for each of several centres, to choose from by eye.
#pragma once

#include "device/pool.hpp"
#include "jobs/steps.hpp"
#include "raymill/center.hpp"

namespace raymill {

/// Writes the slices and their contact sheet, and names them in `report`.
Notes write_sweep(DevicePool& devices, const Scan& scan, const CenterJob& job, const Control& control,
                  CenterReport& report);

}  // namespace raymill
