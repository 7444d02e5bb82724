#pragma once

#include <memory>

#include "cone/fdk.hpp"
#include "cone/field_of_view.hpp"
#include "core/view.hpp"
#include "device/workspace.hpp"

namespace raymill {

/// A run of slices and the rows that it takes from every view.
struct Slab {
  Range slices;
  Range rows_sampled;  ///< See `Fdk`.
  Range rows_needed;
  View3<float> voxels;  ///< (slice, y, x). What it holds before the first view is ignored.
};

/// The most that any slab of a pass has.
struct SlabLimits {
  Index slices;
  Index rows_needed;
};

/// Weighs, filters and back-projects: `add` every view once, in order. The slab is complete after the last.
/// A voxel's value does not depend on the slab that it falls in, beyond float32 rounding.
class ConeBackprojector {
 public:
  virtual ~ConeBackprojector() = default;

  /// The most views that one `add` may bring; any may bring fewer.
  [[nodiscard]] virtual Index views_per_add() const = 0;

  /// `line_integrals` is (view, needed row, column), finite, and may be overwritten.
  virtual void add(View3<float> line_integrals, Index first_view, const Slab& slab, Workspace& workspace) const = 0;
};

// Making a back-projector takes no device memory. The plan must outlive it.
// `mask` zeroes the voxels outside the field of view; `place` takes (slice, y, x, 1) to the world's x, y and z.
using VoxelPlace = std::array<std::array<float, 4>, 3>;
namespace cpu {
std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& device, Layout& layout);
void mask(const FieldOfView& field, const VoxelPlace& place, const Slab& slab, Queue& queue);
}  // namespace cpu
namespace cuda {
std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& device, Layout& layout);
void mask(const FieldOfView& field, const VoxelPlace& place, const Slab& slab, Queue& queue);
}  // namespace cuda
namespace opencl {
std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& device, Layout& layout);
void mask(const FieldOfView& field, const VoxelPlace& place, const Slab& slab, Queue& queue);
}  // namespace opencl

}  // namespace raymill
