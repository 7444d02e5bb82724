#pragma once

#include "io/scan.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {

/// The scan has a cone-beam geometry.
Reconstruction plan_cone_beam(const Scan& scan, const ReconJob& job);

/// As the options that would ask for it.
std::string grid_text(const Grid& grid);

}  // namespace raymill
