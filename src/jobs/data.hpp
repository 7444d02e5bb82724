// The caller's data as sources and sinks.
#pragma once

#include "core/sink.hpp"
#include "engine/stage_clock.hpp"
#include "pyhst/open.hpp"
#include "raymill/data.hpp"

namespace raymill {

class DevicePool;

/// Null for empty data. An error calls it `name`.
std::shared_ptr<const Source> source_of(const InputData& data, std::string_view name);

std::unique_ptr<Sink> sink_of(const MakeOutput& make, const Shape& shape, DataType type);

/// The job's input, with `data` in place of what it gives. `auto` becomes the GPU that holds the projections.
OpenJob open_data(const ScanData& data, const ReconJob& job, DevicePool& devices);

// The jobs of raymill/data.hpp, for a valid job whose scan is already open. `watch` started with the job.
ReconReport reconstruct_open(const Engine& engine, OpenJob open, const MakeOutput& make_volume, const Control& control,
                             const Stopwatch& watch);
CorrectReport correct_scan(const Engine& engine, Scan scan, const MakeOutput& make_result, const ReconJob& own,
                           const Control& control, const Stopwatch& watch);
CenterReport run_center_job(DevicePool& devices, Scan scan, const CenterJob& job, const Control& control,
                            const Stopwatch& watch);

}  // namespace raymill
