#pragma once

#include "device/pool.hpp"
#include "engine/stage_clock.hpp"
#include "io/scan.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// `Engine::reconstruct` for a valid job whose scan is already open. `watch` started with the job.
ReconReport reconstruct_scan(DevicePool& devices, Scan scan, const ReconJob& job, const Control& control,
                             const Stopwatch& watch = {});

}  // namespace raymill
