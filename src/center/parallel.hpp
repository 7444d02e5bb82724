// A parallel beam's axis: the column about which opposite views mirror each other.
#pragma once

#include <optional>

#include "center/evidence.hpp"
#include "center/samples.hpp"

namespace raymill::center {

/// `angles` are radians. Without a `slope`, in columns a row, one is sought.
Finding find_parallel_axis(const Sampler& sampler, std::span<const double> angles, std::optional<double> slope);

}  // namespace raymill::center
