// What the kernel that makes blocks and the host's tiling of patches agree on.
#pragma once

#include "hog/kernels.hpp"

namespace raymill::cuda {

constexpr int most_threads = 256;
constexpr int team_size = 4;
constexpr int rows_per_run = 8;
constexpr int run_with_halo = rows_per_run + 2;

// Puts the rows of cells that a team reads together in different banks.
constexpr int cell_row_padding = 16;

RM_HD constexpr hog::BlockShape usual_shape(int bins = 9) { return {{16, 8, 8}, {16, 8, 8}, bins}; }

}  // namespace raymill::cuda
