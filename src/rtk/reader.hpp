#pragma once

#include "io/scan.hpp"
#include "raymill/rtk.hpp"

namespace raymill::rtk {

/// The scan as RTK's reader presents it, up to the logarithm. `options` names its files and geometry.
Scan open_as_rtk(ScanOptions options, const RtkProjections& flags);

}  // namespace raymill::rtk
