#pragma once

#include <memory>
#include <vector>

#include "core/view.hpp"
#include "device/workspace.hpp"
#include "parallel/plan.hpp"

namespace raymill {

/// Filters and back-projects a slab of up to `depth` slices: `add` every view once, in order, then `finish`.
/// A slice's result depends on no other slice.
class Backprojector {
 public:
  virtual ~Backprojector() = default;

  /// As many views as the device best takes at once. Every `add` but the last brings this many.
  [[nodiscard]] virtual Index views_per_add() const = 0;

  /// `line_integrals` is (view, slice, column), and finite.
  virtual void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const = 0;

  /// `slices` is (slice, y, x).
  virtual void finish(View3<float> slices, Workspace& workspace) const = 0;
};

// `parallel_depths` lists the slab depths that run well, quickest first and down to 1. Any depth up to the first works.
// Making a back-projector takes no device memory, and it keeps no reference to the plan.
namespace cpu {
std::vector<Index> parallel_depths(const ParallelPlan& plan);
std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& device,
                                                  Layout& layout);
}  // namespace cpu
namespace cuda {
std::vector<Index> parallel_depths(const ParallelPlan& plan);
std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& device,
                                                  Layout& layout);
}  // namespace cuda
namespace opencl {
std::vector<Index> parallel_depths(const ParallelPlan& plan);
std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& device,
                                                  Layout& layout);
}  // namespace opencl

}  // namespace raymill
