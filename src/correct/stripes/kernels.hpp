#pragma once

#include <memory>

#include "core/view.hpp"
#include "correct/stripes/plan.hpp"
#include "device/workspace.hpp"

namespace raymill {

class StripeRemover {
 public:
  virtual ~StripeRemover() = default;

  /// In place. `projections` has every view of some rows, and each row is treated alone.
  virtual void apply(View3<float> projections, Workspace& workspace) const = 0;
};

// The second is for plans with modes. `most` bounds the projections' shape. `plan` must outlive the result.
namespace cpu {
std::unique_ptr<StripeRemover> make_sorting_remover(const StripePlan& plan, const Shape& most, Layout& layout);
std::unique_ptr<StripeRemover> make_mode_remover(const StripePlan& plan, const Shape& most, Layout& layout);
}  // namespace cpu
namespace cuda {
std::unique_ptr<StripeRemover> make_sorting_remover(const StripePlan& plan, const Shape& most, Layout& layout);
std::unique_ptr<StripeRemover> make_mode_remover(const StripePlan& plan, const Shape& most, Layout& layout);
}  // namespace cuda

}  // namespace raymill
