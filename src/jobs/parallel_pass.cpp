#include "jobs/parallel_pass.hpp"

#include <algorithm>

#include "device/backends.hpp"
#include "parallel/kernels.hpp"

namespace raymill {
namespace {

/// A batch is a slab of slices, and takes its sinograms whole.
struct ParallelPass final : Pass {
  ParallelPass(ParallelPlan plan, const Range& rows, const Preprocessing& steps, Tally& tally)
      : plan(std::move(plan)), rows(rows), steps(steps), tally(tally) {}

  [[nodiscard]] Index items() const override { return rows.size(); }
  [[nodiscard]] Range rows_of(const Range& slices) const {
    return {rows.begin + slices.begin, rows.begin + slices.end};
  }

  [[nodiscard]] Batch batch(const Range& slices) const override {
    return {.output = {slices, {0, plan.size}, {0, plan.size}},
            .inputs = {Box{Range{0, plan.views()}, steps.raw_rows(rows_of(slices)), Range{0, steps.raw[2]}}}};
  }

  /// A wide halo is read and corrected again for every batch, so batches then hold several of the kernels' slabs.
  [[nodiscard]] std::vector<Index> depths(const Device& device) const override {
    constexpr Index deepest = 256;
    std::vector<Index> depths = RM_FOR_BACKEND(device, parallel_depths)(plan);
    const Index middle = steps.raw[1] / steps.binning.rows / 2;
    const Index halo = steps.raw_rows({middle, middle + 1}).size() / steps.binning.rows - 1;
    while (depths.front() < std::min(3 * halo / 2, deepest)) depths.insert(depths.begin(), 2 * depths.front());
    return depths;
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override;

  ParallelPlan plan;
  Range rows;
  const Preprocessing& steps;
  Tally& tally;
};

class ParallelProgram final : public Program {
 public:
  ParallelProgram(const ParallelPass& pass, const Device& device, Index depth, Layout& layout)
      : pass_(pass),
        slab_depth_(std::min(depth, RM_FOR_BACKEND(device, parallel_depths)(pass.plan).front())),
        backprojector_(RM_FOR_BACKEND(device, make_backprojector)(pass.plan, slab_depth_, device, layout)),
        preprocessor_(pass.steps, {pass.plan.views(), depth, backprojector_->views_per_add(), slab_depth_}, device,
                      layout) {}

  void add(const Batch& batch, std::size_t /*part*/, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    const Range rows = pass_.rows_of(batch.output[0]);
    const Index bin = pass_.steps.binning.rows;
    const RawPart part{input, {0, pass_.plan.views()}, rows, {rows.begin * bin, rows.end * bin}};
    preprocessor_.prepare(part, workspace);
    for (const Range& slab : runs_of(rows, slab_depth_)) {
      for (const Range& views : runs_of(part.views, backprojector_->views_per_add())) {
        backprojector_->add(preprocessor_.take(part, views, slab, workspace), views.begin, workspace);
      }
      backprojector_->finish(frames_of(view_as<float>(output), {slab.begin - rows.begin, slab.end - rows.begin}),
                             workspace);
    }
  }

  void finish(const Batch& /*batch*/, const Array& /*output*/, Workspace& /*workspace*/) override {}
  void close(const Workspace& workspace) override { pass_.tally.add(preprocessor_.counts(workspace)); }

 private:
  const ParallelPass& pass_;
  Index slab_depth_;
  std::unique_ptr<Backprojector> backprojector_;
  Preprocessor preprocessor_;
};

std::unique_ptr<Program> ParallelPass::program(const Device& device, Index depth, Layout& layout) const {
  return std::make_unique<ParallelProgram>(*this, device, depth, layout);
}

}  // namespace

std::unique_ptr<Pass> parallel_pass(ParallelPlan plan, const Range& rows, const Preprocessing& steps, Tally& tally) {
  return std::make_unique<ParallelPass>(std::move(plan), rows, steps, tally);
}

}  // namespace raymill
