#pragma once

#include "cone/detector.hpp"
#include "io/scan.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {

/// The scan has a cone-beam geometry.
Reconstruction plan_cone_beam(const Scan& scan, const ReconJob& job);

/// That plan's grid, and its detector before any binning. Unlike FDK, this takes an arc of any length.
struct ConeLayout {
  Detector detector;
  Grid grid;
};

ConeLayout lay_out_cone_beam(const Scan& scan, const ReconJob& job);

/// As the options that would ask for it.
std::string grid_text(const Grid& grid);

}  // namespace raymill
