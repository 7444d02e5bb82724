// Settles where a scan's axis is.
#pragma once

#include "device/pool.hpp"
#include "jobs/steps.hpp"

namespace raymill {

struct FoundCenter {
  CenterEstimate estimate;
  Notes notes;
};

/// Whether `recon` has to search.
bool lacks_center(const Scan& scan, const ReconJob& job);

/// Throws if there is no confident answer. A cone beam's geometry gets the roll and direction that were found, and
/// keeps its centre. `devices` is used only to fetch from an array on a GPU.
FoundCenter search_center(Scan& scan, const ReconJob& job, DevicePool& devices, const Control& control);

/// The column that a job without a search uses.
double stated_center(const Scan& scan, const ReconJob& job);

}  // namespace raymill
