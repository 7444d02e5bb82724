#pragma once

#include <memory>

#include "core/view.hpp"
#include "correct/paganin/plan.hpp"
#include "device/workspace.hpp"

namespace raymill {

class PhaseRetriever {
 public:
  virtual ~PhaseRetriever() = default;

  /// Turns `rows` of the dense `frames` into retrieved transmission, and may spoil the others. Beyond `frames`, their
  /// edges repeat.
  virtual void apply(View3<float> frames, const Range& rows, Workspace& workspace) const = 0;
};

// `most` bounds the frames' shape. `plan` must outlive the result.
namespace cpu {
std::unique_ptr<PhaseRetriever> make_phase_retriever(const PaganinPlan& plan, const Shape& most, Layout& layout);
}
namespace cuda {
std::unique_ptr<PhaseRetriever> make_phase_retriever(const PaganinPlan& plan, const Shape& most, Layout& layout);
}

}  // namespace raymill
