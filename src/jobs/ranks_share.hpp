// How ranks divide a job, and what they tell rank 0 of their part.
#pragma once

#include "cluster/cluster.hpp"
#include "engine/runner.hpp"

namespace raymill {

/// This rank's part of the slices that rank 0 knows are not `done`, which is in order.
std::vector<Range> share_of_slices(Cluster& cluster, Index slices, const std::vector<Range>& done);

/// Divides the host's memory among the ranks on it.
RunOptions share_of_machine(const Seat& seat, RunOptions options);

/// Waits for all ranks, and adds the others' warnings and devices to rank 0's.
void pool_results(Cluster& cluster, PassResult& result);

}  // namespace raymill
