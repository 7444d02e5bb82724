// From a frame's highest sample, or from its first shift, to the top of the correlation.
#pragma once

#include <optional>

#include "registration/cuda/stages.cuh"

namespace raymill::cuda {

class Climber {
 public:
  Climber(const reg::Setup& setup, Index most_frames, Layout& layout);

  /// Leaves the shifts in the stage, with their verdicts after the last round.
  void run(const Stage& stage, Workspace& workspace) const;

 private:
  int across_;  ///< The threads of a block that share a row.
  unsigned threads_;
  unsigned team_ = 1;
  dim3 patches_{1, 1, 1};  ///< Along y and z, if each step takes launches of its own.
  std::optional<Slot<reg::Slope>> slopes_;
};

}  // namespace raymill::cuda
