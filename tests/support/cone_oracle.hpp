// FDK as cone/fdk.hpp defines it: plain sums in float64 that share only the weights' formulas with the kernels.
// Never optimise these.
#pragma once

#include <vector>

#include "cone/fdk.hpp"
#include "core/view.hpp"

namespace raymill::test {

struct Voxel {
  Index slice;
  Index y;
  Index x;
};

/// Every voxel of a box that has at most `most`; otherwise that many, scattered, with its first and last.
std::vector<Voxel> some_voxels(const Box& box, Index most);

/// `line_integrals` is (view, row, column), with all the detector's rows.
std::vector<double> oracle_voxels(const Fdk& plan, View3<const float> line_integrals, const std::vector<Voxel>& voxels);

}  // namespace raymill::test
