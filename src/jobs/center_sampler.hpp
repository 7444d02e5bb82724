// Reads and corrects the few lines of a scan that the search for its centre asks for.
#pragma once

#include "center/samples.hpp"
#include "jobs/steps.hpp"

namespace raymill {

/// `projections` are the scan's, in a form that the host can read. `shifts` has one for each view. Of the job's steps
/// only the logarithm and its limits apply. The result refers to the arguments.
center::Sampler sampler_of(const Scan& scan, const Source& projections, const std::vector<ViewOffset>& shifts,
                           const ReconJob& job, Runner& runner, const Control& control);

}  // namespace raymill
