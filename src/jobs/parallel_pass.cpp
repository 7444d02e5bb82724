#include "jobs/parallel_pass.hpp"

#include <algorithm>

#include "device/backends.hpp"
#include "parallel/kernels.hpp"

namespace raymill {
namespace {

/// A batch is a slab of slices, and takes its sinograms whole.
struct ParallelPass final : Pass, ParallelWork {
  ParallelPass(ParallelWork work, const Preprocessing& steps) : ParallelWork(std::move(work)), steps(steps) {}

  [[nodiscard]] Index items() const override { return rows.size(); }
  [[nodiscard]] Range rows_of(const Range& slices) const {
    return {rows.begin + slices.begin, rows.begin + slices.end};
  }
  [[nodiscard]] Range raw_rows(const Range& binned) const { return steps.raw_rows(alignment.rows_for(binned)); }

  [[nodiscard]] Batch batch(const Range& slices) const override {
    return {.output = {slices, {0, height}, {0, width}},
            .inputs = {Box{Range{0, plan.views()}, raw_rows(rows_of(slices)), Range{0, steps.raw[2]}}}};
  }

  /// The most rows that `depth` slices are made from.
  [[nodiscard]] Index rows_for(Index depth) const {
    Alignment endless{.lifts = alignment.lifts, .rows = 3 * alignment.rows + depth};
    return std::min(endless.rows_for({alignment.rows, alignment.rows + depth}).size(), alignment.rows);
  }

  /// A wide halo is read and corrected again for every batch, so batches then hold several of the kernels' slabs.
  [[nodiscard]] std::vector<Index> depths(const Device& device) const override {
    constexpr Index deepest = 256;
    std::vector<Index> depths = RM_FOR_EVERY_BACKEND(device, parallel_depths)(plan);
    const Index halo = raw_rows({alignment.rows / 2, alignment.rows / 2 + 1}).size() / steps.binning.rows - 1;
    while (depths.front() < std::min(3 * halo / 2, deepest)) depths.insert(depths.begin(), 2 * depths.front());
    return depths;
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override;

  const Preprocessing& steps;
};

class ParallelProgram final : public Program {
 public:
  ParallelProgram(const ParallelPass& pass, const Device& device, Index depth, Layout& layout)
      : pass_(pass),
        device_(device),
        slab_depth_(std::min(depth, RM_FOR_EVERY_BACKEND(device, parallel_depths)(pass.plan).front())),
        backprojector_(RM_FOR_EVERY_BACKEND(device, make_backprojector)(pass.plan, slab_depth_, device, layout)),
        preprocessor_(
            pass.steps,
            {pass.plan.views(), pass.rows_for(depth), backprojector_->views_per_add(), pass.rows_for(slab_depth_)},
            device, layout) {
    if (pass.alignment.needed()) {
      aligner_.emplace(pass.alignment, Shape{backprojector_->views_per_add(), slab_depth_, pass.plan.columns}, device,
                       layout);
    }
    if (pass.height != pass.width) square_ = layout.scratch<float>(slab_depth_ * pass.plan.size * pass.plan.size);
  }

  void add(const Batch& batch, std::size_t /*part*/, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    const Range rows = pass_.rows_of(batch.output[0]);
    RawPart part{input, {0, pass_.plan.views()}, pass_.alignment.rows_for(rows), unbinned(rows)};
    preprocessor_.prepare(part, workspace);
    for (const Range& slab : runs_of(rows, slab_depth_)) {
      part.counted_rows = unbinned(slab);
      add_views(part, slab, workspace);
      make_slices(crop(output, relative_to({slab, batch.output[1], batch.output[2]}, {rows, {}, {}})), workspace);
    }
  }

  void finish(const Batch& batch, const Array& output, Workspace& workspace) override {
    if (pass_.mask) pass_.mask->apply(device_, batch.output[0], view_as<float>(output), workspace.queue());
  }

  [[nodiscard]] Counts counts(const Workspace& workspace) const override {
    return counts_of(preprocessor_.counts(workspace));
  }

 private:
  [[nodiscard]] Range unbinned(const Range& rows) const {
    return {rows.begin * pass_.steps.binning.rows, rows.end * pass_.steps.binning.rows};
  }

  void add_views(const RawPart& part, const Range& slab, Workspace& workspace) const {
    const Range rows = pass_.alignment.rows_for(slab);
    for (const Range& views : runs_of(part.views, backprojector_->views_per_add())) {
      View3<const float> line_integrals = preprocessor_.take(part, views, rows, workspace);
      if (aligner_) line_integrals = aligner_->apply(line_integrals, views.begin, rows.begin, slab, workspace);
      backprojector_->add(line_integrals, views.begin, workspace);
    }
  }

  void make_slices(const Array& slices, Workspace& workspace) const {
    if (!square_) {
      backprojector_->finish(view_as<float>(slices), workspace);
      return;
    }
    const Array square{
        .data = workspace[*square_], .shape = {slices.shape[0], pass_.plan.size, pass_.plan.size}, .gpu = slices.gpu};
    backprojector_->finish(view_as<float>(square), workspace);
    // With the rows first, a GPU makes one strided copy a slice rather than one a row.
    workspace.queue().copy(swap_axes(crop(square, whole(slices.shape))), swap_axes(slices));
  }

  const ParallelPass& pass_;
  const Device& device_;
  Index slab_depth_;
  std::unique_ptr<Backprojector> backprojector_;
  Preprocessor preprocessor_;
  std::optional<Aligner> aligner_;
  std::optional<Slot<float>> square_;
};

std::unique_ptr<Program> ParallelPass::program(const Device& device, Index depth, Layout& layout) const {
  return std::make_unique<ParallelProgram>(*this, device, depth, layout);
}

}  // namespace

std::unique_ptr<Pass> parallel_pass(ParallelWork work, const Preprocessing& steps) {
  return std::make_unique<ParallelPass>(std::move(work), steps);
}

}  // namespace raymill
