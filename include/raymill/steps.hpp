// What is done to projections before they are filtered, in either geometry.
#pragma once

#include <optional>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

struct StepOptions {
  std::vector<double> polynomial;  ///< A line integral p becomes c0 + c1 p + c2 p^2 + ..., against beam hardening.
  int bin = 1;                     ///< Averages squares of this many pixels a side.
};

}  // namespace raymill
