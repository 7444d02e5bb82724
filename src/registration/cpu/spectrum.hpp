// Sweeps over one block of a spectrum in `FrameTransform`'s layout.
#pragma once

#include <span>

#include "device/cpu/large_vector.hpp"
#include "registration/cpu/transform.hpp"

namespace raymill::cpu {

/// A plan's tables in that layout. Rings are the same at kx and -kx, so their tables hold kx below width / 2.
struct SpectrumTables {
  explicit SpectrumTables(const reg::Plan& plan);

  /// Where one row's run of bins in one ring ends.
  struct RunEnd {
    int place = 0;
    int ring = 0;
  };

  FrameTransform transform;
  Index folded_floats;              ///< In a block.
  std::vector<float> kernel_power;  ///< At the places of the real parts.
  LargeVector<std::uint16_t> ring_of;
  std::vector<std::vector<RunEnd>> run_ends;  ///< For each block.
};

/// exp(i w d) for a shift d, for each row of the blocks and each kx below width / 2.
struct Turns {
  void aim(const FrameTransform& transform, reg::Offset shift) const;

  reg::Complex* along_y;
  reg::Complex* along_x;
};

struct CrossedBlock {
  Index number;
  const float* frame;
  const float* base;
  float* cross;
};

/// Makes a block of the cross-spectrum, and its sums. `scratch` takes `line_floats`.
void cross_with_base(const SpectrumTables& tables, const CrossedBlock& block, bool knows_shift, const Turns& turns,
                     std::span<reg::RingSums> sums, float* scratch);

/// `ring_weights` must have room for a vector after its last.
void weigh_cross(const SpectrumTables& tables, const float* ring_weights, float pattern, Index block, float* spectrum);

reg::Slope slope_of(const FrameTransform& transform, const float* spectrum, Index block, const Turns& turns);

}  // namespace raymill::cpu
