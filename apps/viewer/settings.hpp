// The options that the page may set, and the command that they amount to.
#pragma once

#include <array>

#include "raymill/options.hpp"
#include "viewer/messages.hpp"

namespace raymill::viewer {

/// None names a file.
inline constexpr std::array<std::string_view, 7> adjustable{"center", "filter",   "stripes",   "delta-beta",
                                                            "energy", "distance", "pixel-size"};

/// Sets the options that the request gives as `--NAME`. An empty `--delta-beta` unsets it.
ReconJob with_settings(ReconJob job, const Request& request);

/// The `raymill recon` command of the job, for bash or zsh in any folder.
std::string command_of(ReconJob job);

}  // namespace raymill::viewer
