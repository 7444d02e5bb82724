#pragma once

#include "device/pool.hpp"
#include "engine/stage_clock.hpp"
#include "io/scan.hpp"
#include "jobs/reconstruction.hpp"
#include "raymill/recon.hpp"

namespace raymill {

class Cluster;

/// Throws if the scan lacks something that any reconstruction needs, or is past the limits.
void check_scan(const Scan& scan, const ReconJob& job);

/// The scan has been checked, and the job or its geometry states the centre.
Reconstruction plan_reconstruction(const Scan& scan, const ReconJob& job);

/// `Engine::reconstruct` for a valid job whose scan is already open. `watch` started with the job. It cannot be
/// resumed, since the job need not describe the scan.
ReconReport reconstruct_scan(DevicePool& devices, Scan scan, const ReconJob& job, const Control& control,
                             const Stopwatch& watch = {});

/// `Engine::reconstruct` for a valid job. Every rank calls it, and rank 0's report is the job's.
ReconReport reconstruct_file(DevicePool& devices, Cluster& cluster, const ReconJob& job, const Control& control);

}  // namespace raymill
