#pragma once

#include <string>

#include "raymill/recon.hpp"

namespace raymill {

/// What is stored with an output: the version, the options and any centre that was found, as a JSON object.
std::string provenance_of(const ReconJob& job, const std::optional<CenterEstimate>& found = {});

}  // namespace raymill
