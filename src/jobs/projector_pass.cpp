#include "jobs/projector_pass.hpp"

namespace raymill {
namespace {

class ProjectorProgram final : public Program {
 public:
  ProjectorProgram(project::Sweeper sweeper, std::stop_token stop)
      : sweeper_(std::move(sweeper)), stop_(std::move(stop)) {}

  void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    if (part == 0) sweeper_.clear(output, workspace);
    sweeper_.add(input, batch.inputs[part], output, batch.output, workspace, stop_);
  }

  void finish(const Batch& /*batch*/, const Array& /*output*/, Workspace& /*workspace*/) override {}

 private:
  project::Sweeper sweeper_;
  std::stop_token stop_;
};

}  // namespace

Batch ProjectorPass::batch(const Range& items) const {
  Batch batch{.output = whole(forward() ? plan_.projections : plan_.volume)};
  batch.output[forward() ? 1 : 0] = items;
  const Range seen = forward() ? plan_.slices_seen_by(items) : plan_.rows_that_see(items);
  Box input = whole(forward() ? plan_.volume : plan_.projections);
  input[forward() ? 0 : 1] = seen;

  // A steep ray sees many slices however thin its band is, so parts keep the input in proportion to the output.
  constexpr Index most_seen_per_item = 4;
  Range& cut = input[forward() ? 1 : 0];
  const Index parts = ceil_div(seen.size(), most_seen_per_item * items.size());
  for (const Range& part : runs_of(cut, ceil_div(cut.size(), parts))) {
    cut = part;
    batch.inputs.push_back(input);
  }
  return batch;
}

std::vector<Index> ProjectorPass::depths(const Device& device) const { return project::depths_for(plan_, device); }

std::unique_ptr<Program> ProjectorPass::program(const Device& device, Index depth, Layout& layout) const {
  return std::make_unique<ProjectorProgram>(project::Sweeper(plan_, direction_, depth, device, layout), stop_);
}

}  // namespace raymill
