// What the CT jobs on arrays have in common.
#pragma once

#include "device/pool.hpp"
#include "io/scan.hpp"

namespace raymill {

/// `source`, or if that is an array on a GPU, one through which the host can read it.
std::shared_ptr<const Source> on_the_host(const std::shared_ptr<const Source>& source, DevicePool& devices);

/// `open_scan`, with flats and darks that the host can read.
Scan open_arrays(const ScanArrays& arrays, const ScanOptions& options, DevicePool& devices);

/// The job, validated, with no output and the result's type. `auto` becomes the GPU that holds an array, if one does.
ReconJob job_for_arrays(ReconJob job, const ScanArrays& scan, const Array& result);

/// Throws unless kernels can fill `result`, which an error calls `name`, with this shape.
void check_result(const Array& result, const Shape& shape, std::string_view name);

}  // namespace raymill
