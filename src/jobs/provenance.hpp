#pragma once

#include <string>

#include "raymill/recon.hpp"

namespace raymill {

/// What is stored with an output: the version and the options, as a JSON object.
std::string provenance_of(const ReconJob& job);

}  // namespace raymill
