// A stated centre skips the search, and with it the check of the angles. This is what is left of that check.
#pragma once

#include "jobs/reconstruction.hpp"

namespace raymill {

/// A warning, if a few of the rows that a parallel beam's `plan` reads show that the angles are wrong. It leaves out
/// arrays and results in memory, whose calls must be quick.
std::optional<std::string> doubt_of_stated_arc(const Scan& scan, const ReconJob& job, const Reconstruction& plan,
                                               const Control& control);

}  // namespace raymill
