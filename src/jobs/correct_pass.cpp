#include "jobs/correct_pass.hpp"

#include <algorithm>

#include "jobs/reconstruction.hpp"

namespace raymill {
namespace {

struct CorrectPass final : Pass {
  CorrectPass(const Preprocessing& steps, const Range& rows)
      : steps(steps),
        rows(rows),
        shape{steps.raw[0], rows.size(), steps.raw[2] / steps.binning.columns},
        axis(steps.needs_all_views() ? 1 : 0) {}

  [[nodiscard]] Index items() const override { return shape[axis]; }
  [[nodiscard]] Range rows_of(const Box& output) const {
    return {rows.begin + output[1].begin, rows.begin + output[1].end};
  }

  [[nodiscard]] Batch batch(const Range& items) const override {
    Box output = whole(shape);
    output[axis] = items;
    return {.output = output, .inputs = {Box{output[0], steps.raw_rows(rows_of(output)), Range{0, steps.raw[2]}}}};
  }

  /// Slabs of rows correct their halos again, so they are at least twice as deep as those.
  [[nodiscard]] std::vector<Index> depths(const Device& /*device*/) const override {
    constexpr Index best_samples = Index{1} << 25;
    const Index halo = axis == 1 ? 2 * steps.halo() / steps.binning.rows : 0;
    const Index samples = count_of(shape) / items() * steps.binning.rows * steps.binning.columns;
    std::vector<Index> depths{std::max({best_samples / samples, 2 * halo, Index{1}})};
    while (depths.back() > 1) depths.push_back(depths.back() / 2);
    return depths;
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override;

  const Preprocessing& steps;
  Range rows;
  Shape shape;
  int axis;  ///< That of the items.
};

class CorrectProgram final : public Program {
 public:
  CorrectProgram(const CorrectPass& pass, const Shape& most, const Device& device, Layout& layout)
      : pass_(pass), preprocessor_(pass.steps, {.part_views = most[0], .part_rows = most[1]}, device, layout) {}

  void add(const Batch& batch, std::size_t /*part*/, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    const Range rows = pass_.rows_of(batch.output);
    const Index bin = pass_.steps.binning.rows;
    const RawPart part{input, batch.output[0], rows, {rows.begin * bin, rows.end * bin}};
    preprocessor_.prepare(part, workspace);
    preprocessor_.take_into(view_as<float>(output), part, part.views, rows, workspace);
  }

  void finish(const Batch& /*batch*/, const Array& /*output*/, Workspace& /*workspace*/) override {}

  [[nodiscard]] Counts counts(const Workspace& workspace) const override {
    return counts_of(preprocessor_.counts(workspace));
  }

 private:
  const CorrectPass& pass_;
  Preprocessor preprocessor_;
};

std::unique_ptr<Program> CorrectPass::program(const Device& device, Index depth, Layout& layout) const {
  return std::make_unique<CorrectProgram>(*this, shape_of(batch({0, depth}).output), device, layout);
}

}  // namespace

std::unique_ptr<Pass> correct_pass(const Preprocessing& steps, const Range& rows) {
  return std::make_unique<CorrectPass>(steps, rows);
}

}  // namespace raymill
