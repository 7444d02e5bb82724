#pragma once

#include "io/scan.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {

Reconstruction plan_parallel_beam(const Scan& scan, const ReconJob& job);

}  // namespace raymill
