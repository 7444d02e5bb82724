// Models applied to stored blocks.
#pragma once

#include "hog/kernels.hpp"

namespace raymill::cpu {

/// The kernel of each padded descriptor with each support vector: descriptors x vectors.
void kernel_values(const hog::Plan& plan, const float* descriptors, Index count, double* values);

/// Rows past a patch's last that `find_windows` reads.
inline constexpr int spare_block_rows = 2 * hog::weight_run;

/// Adds the hits of patch `number`, whose blocks lie in finite planes. `weights` come from `weights_by_column`.
void find_windows(const hog::Plan& plan, const float* weights, const hog::Patch& patch, int number, const float* blocks,
                  const hog::BlockOrder& order, hog::Threshold threshold, std::vector<hog::Hit>& hits);

}  // namespace raymill::cpu
