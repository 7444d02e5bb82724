// Frames that fit whole in a block's shared memory, where one kernel takes each from its pixels to its verdict.
#pragma once

#include "registration/cuda/plane.cuh"
#include "registration/cuda/steps.cuh"

namespace raymill::cuda {

inline constexpr int patch_rows = 4;
inline constexpr int most_small_rings = 46;  // The largest planes have 43.
inline constexpr int most_whole_warps = 24;  // Leaves a thread 80 registers.

/// The bins at kx and -kx of a row, which lie in one ring. So do all of a thread's: it needs one weight and one sum.
class Twins {
 public:
  static constexpr int most_frequencies = 256;

  Twins() = default;
  Twins(unsigned ky, unsigned kx) : bits_(std::bit_cast<unsigned>(kx == 0 ? 0.5F : 1.0F) | ky << 8U | kx) {}

  [[nodiscard]] RM_HD int ky() const { return int(bits_ >> 8U & 0xffU); }
  [[nodiscard]] RM_HD int kx() const { return int(bits_ & 0xffU); }

  /// A half for a bin that is its own twin, and zero for those that only fill a list.
  [[nodiscard]] __device__ float share() const { return unpacked({bits_}).im; }

 private:
  unsigned bits_ = 0;
};

/// What the rows of a patch have in common with all others of their height.
struct alignas(16) PatchRows {
  float window[patch_rows];
  int start[patch_rows];  ///< In the shared memory, in bytes.
};

/// What the kernel knows beyond its stage. Two neighbouring pixels are one complex value of the plane.
struct WholeFrame {
  Plane plane;
  Cells patches;     ///< Each is a few rows of one of the plane's columns.
  Cells half_plane;  ///< Its rows below Nyquist's.
  int shared_bytes = 0;
  int listed = 0;      ///< Threads take twins in turn. Each list has one more turn, which they fetch and do not use.
  int list_pitch = 0;  ///< With that.
  std::array<std::uint16_t, most_small_rings + 1> teams{};  ///< The first thread of each ring.
  const std::uint8_t* ring_of_thread = nullptr;
  const Twins* twins = nullptr;
  const float4* base = nullptr;  ///< A list for each level.
};

/// For each frame: the plane, the window along x, the patches' rows and the weights, in that order.
constexpr int shared_bytes_for(const Plane& plane) {
  return plane.bytes() + plane.across.length() * int(sizeof(float2)) +
         plane.down.length() / patch_rows * int(sizeof(PatchRows)) + (most_small_rings + 2) * int(sizeof(float));
}

void match_whole_frames(const Stage& stage, const WholeFrame& frame, int frames_in_block, Queue& queue);

class WholeFrames {
 public:
  /// Null if no card takes the size.
  static std::unique_ptr<WholeFrames> for_size(const reg::Plan& plan, Layout& layout);

  WholeFrames(const reg::Plan& plan, const Plane& plane, Layout& layout);

  /// The room that a frame's listed cross-spectrum needs in the stage's `cross`.
  [[nodiscard]] int cross_values() const { return 2 * frame_.list_pitch; }

  [[nodiscard]] bool fit(const Workspace& workspace) const;
  void match(const Stage& stage, Workspace& workspace) const;

 private:
  WholeFrame frame_;
  int frames_in_block_;
  Slot<const std::uint8_t> ring_of_thread_;
  Slot<const Twins> twins_;
  Slot<const float4> base_;
};

}  // namespace raymill::cuda
