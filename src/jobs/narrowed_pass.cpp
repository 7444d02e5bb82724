#include "jobs/narrowed_pass.hpp"

#include "device/backends.hpp"
#include "narrow/kernels.hpp"

namespace raymill {
namespace {

class NarrowedProgram final : public Program {
 public:
  NarrowedProgram(std::unique_ptr<Program> inner, Index voxels, const Narrowing& narrowing, const Device& device,
                  Layout& layout)
      : inner_(std::move(inner)),
        narrow_(RM_FOR_EVERY_BACKEND(device, narrow)),
        narrowing_(narrowing),
        values_(layout.scratch<float>(voxels)),
        clipped_(layout.zeroed<ClipCount>(1)) {}

  void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    inner_->add(batch, part, input, values(output, workspace), workspace);
  }

  void finish(const Batch& batch, const Array& output, Workspace& workspace) override {
    inner_->finish(batch, values(output, workspace), workspace);
    narrow_(view_as<const float>(values(output, workspace)), narrowing_, output, workspace[clipped_],
            workspace.queue());
  }

  [[nodiscard]] Counts counts(const Workspace& workspace) const override {
    return inner_->counts(workspace) + Counts{.clipped_voxels = Index(workspace.fetch(clipped_))};
  }

 private:
  [[nodiscard]] Array values(const Array& output, const Workspace& workspace) const {
    return {.data = workspace[values_], .shape = output.shape, .gpu = output.gpu};
  }

  std::unique_ptr<Program> inner_;
  decltype(&cpu::narrow) narrow_;
  Narrowing narrowing_;
  Slot<float> values_;
  Slot<ClipCount> clipped_;
};

class NarrowedPass final : public Pass {
 public:
  NarrowedPass(std::unique_ptr<Pass> inner, const Narrowing& narrowing)
      : inner_(std::move(inner)), narrowing_(narrowing) {}

  [[nodiscard]] Index items() const override { return inner_->items(); }
  [[nodiscard]] Batch batch(const Range& items) const override { return inner_->batch(items); }
  [[nodiscard]] std::vector<Index> depths(const Device& device) const override { return inner_->depths(device); }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override {
    return std::make_unique<NarrowedProgram>(inner_->program(device, depth, layout), count_of(batch({0, depth}).output),
                                             narrowing_, device, layout);
  }

 private:
  std::unique_ptr<Pass> inner_;
  Narrowing narrowing_;
};

Narrowing narrowing_for(DataType type, const std::optional<ValueRange>& range) {
  if (!range) return {.offset = 0, .gain = 1, .least = -largest_half, .greatest = largest_half};
  const float greatest = type == DataType::uint8 ? 255 : 65535;
  return {float(range->low), float(greatest / (range->high - range->low)), 0, greatest};
}

}  // namespace

std::unique_ptr<Pass> narrowed_pass(std::unique_ptr<Pass> pass, DataType type, const std::optional<ValueRange>& range) {
  if (type == DataType::float32) return pass;
  return std::make_unique<NarrowedPass>(std::move(pass), narrowing_for(type, range));
}

}  // namespace raymill
