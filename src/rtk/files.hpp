#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "raymill/rtk.hpp"

namespace raymill::rtk {

/// The images that `--path` and `--regexp` name, in RTK's order. There is at least one.
std::vector<std::filesystem::path> matching_files(const RtkProjections& options, std::vector<std::string>& warnings);

}  // namespace raymill::rtk
