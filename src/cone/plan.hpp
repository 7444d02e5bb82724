#pragma once

#include "cone/fdk.hpp"
#include "cone/orbit.hpp"
#include "raymill/recon.hpp"

namespace raymill {

Fdk plan_fdk(const Detector& detector, const Orbit& orbit, const Grid& grid, const ReconJob& job);

}  // namespace raymill
