// Sweeps over a spectrum in `FrameTransform`'s layout.
#pragma once

#include <span>

#include "device/device.hpp"
#include "registration/cpu/transform.hpp"

namespace raymill::cpu {

/// A plan's tables in that layout. Rings are the same at kx and -kx, so their tables hold kx from 0 to width / 2.
struct SpectrumTables {
  SpectrumTables(const reg::Plan& plan, const FrameTransform& transform);

  /// Where one row's run of bins in one ring ends.
  struct RunEnd {
    int place = 0;
    int ring = 0;
  };

  const FrameTransform& transform;
  Index folded_floats;              ///< In a block.
  Buffer base;                      ///< Floats, for each level.
  std::vector<float> kernel_power;  ///< At the places of the real parts.
  std::vector<std::int32_t> ring_of;
  std::vector<float> continues;               ///< 1 where a bin's ring is that of the one before, else 0.
  std::vector<std::vector<RunEnd>> run_ends;  ///< For each block.
};

/// Turns a frame's spectrum into the cross-spectrum, and sums it. `turns` takes a phase for each kx.
void cross_with_base(const SpectrumTables& tables, const reg::Aim& aim, float* spectrum, std::span<reg::RingSums> sums,
                     reg::Complex* turns, float* scratch);

void weigh_cross(const SpectrumTables& tables, const float* ring_weights, float pattern, float* spectrum);

reg::Slope slope_at(const FrameTransform& transform, const float* spectrum, reg::Offset shift, reg::Complex* turns);

}  // namespace raymill::cpu
