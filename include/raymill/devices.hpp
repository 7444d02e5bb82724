#pragma once

#include <optional>
#include <string>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

/// One line of `raymill devices`.
struct DeviceInfo {
  std::string id;  ///< As `RunOptions::devices` takes it.
  std::string name;
  Index memory = 0;
  std::optional<Index> free_memory;
  std::string mode;     ///< A GPU's compute mode: `shared`, `exclusive` or `prohibited`.
  std::string state;    ///< `idle`, `in use`, `busy` (in use and exclusive), `absent`, or empty if unknown.
  std::string problem;  ///< Why it cannot be used at all; empty if it can.
};

/// The CPU and every GPU, without opening any.
std::vector<DeviceInfo> list_devices();

}  // namespace raymill
