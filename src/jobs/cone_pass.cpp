#include "jobs/cone_pass.hpp"

#include <algorithm>
#include <bit>

#include "device/backends.hpp"

namespace raymill {
namespace {

/// A batch is a slab of slices. It takes the views a few at a time, and of each only the rows that it sees.
struct ConePass final : Pass {
  ConePass(ConeWork work, const Preprocessing& steps) : work(std::move(work)), steps(steps) {}

  [[nodiscard]] Index items() const override { return work.slices.size(); }
  [[nodiscard]] Range slices_of(const Range& items) const {
    return {work.slices.begin + items.begin, work.slices.begin + items.end};
  }

  [[nodiscard]] Range raw_rows(const Range& items) const {
    return steps.raw_rows(work.fdk.rows_needed(slices_of(items)));
  }

  [[nodiscard]] Batch batch(const Range& items) const override {
    const Range rows = raw_rows(items);
    Batch batch{.output = {items, {0, work.fdk.volume[1]}, {0, work.fdk.volume[2]}}};
    for (const Range& views : runs_of({0, work.fdk.views()}, views_per_part(items.size()))) {
      batch.inputs.push_back({views, rows, {0, steps.raw[2]}});
    }
    return batch;
  }

  /// Enough samples to keep every reader busy, and fewer for the thin slabs that short memory brings.
  [[nodiscard]] Index views_per_part(Index depth) const {
    if (steps.needs_all_views()) return work.fdk.views();
    const Index samples = std::clamp<Index>(depth, 1, 64) << 20;
    const Index rows = rows_of_ends + std::min(depth, items()) * rows_of_all / items();
    const auto views =
        std::uint64_t(std::clamp<Index>(samples / (std::min(rows, rows_of_all) * steps.raw[2]), 1, 1024));
    return std::min(Index(std::bit_floor(views)), work.fdk.views());
  }

  /// Deep slabs share the fewest rows, but the last one's writing overlaps nothing; about 1 GB balances the two.
  /// A volume that stays on the GPU is not written.
  [[nodiscard]] std::vector<Index> depths(const Device& /*device*/) const override {
    const Index voxels = Index{work.stays_on_gpu ? 20 : 5} << 26;
    const Index best = std::max<Index>(voxels / (work.fdk.volume[1] * work.fdk.volume[2]), 128);
    std::vector<Index> depths{round_up(ceil_div(items(), ceil_div(items(), best)), 32)};
    for (const Index depth : {1024, 512, 256, 192, 128, 96, 64, 32, 16, 8, 4, 2, 1}) {
      if (depth < depths.back()) depths.push_back(depth);
    }
    return depths;
  }

  /// The rows of a slab that no slab before it has read.
  [[nodiscard]] Range fresh_rows(const Range& items, const Range& rows) const {
    if (items.begin == 0) return rows;
    const Range earlier = raw_rows({0, items.begin});
    return intersect(rows, rows.end > earlier.end ? Range{earlier.end, rows.end} : Range{rows.begin, earlier.begin});
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override;

  ConeWork work;
  const Preprocessing& steps;
  Index rows_of_all = raw_rows({0, items()}).size();
  Index rows_of_ends = std::max(raw_rows({0, 1}).size(), raw_rows({items() - 1, items()}).size());
};

/// The most views in a part, and rows in a slab, of any batch up to this depth, wherever it starts.
PartLimits limits_of(const ConePass& pass, Index depth) {
  const Index step = std::max(ceil_div(depth, 16), ceil_div(pass.items(), 256));
  PartLimits limits{};
  for (Index size = 1; size <= depth; ++size)
    limits.part_views = std::max(limits.part_views, pass.views_per_part(size));
  for (Index first = 0; first < pass.items(); first += step) {
    const Range rows =
        pass.work.fdk.rows_needed(pass.slices_of({first, std::min(first + step - 1 + depth, pass.items())}));
    limits.part_rows = limits.rows_per_take = std::max(limits.part_rows, rows.size());
    if (first + depth >= pass.items()) break;
  }
  return limits;
}

class ConeProgram final : public Program {
 public:
  ConeProgram(const ConePass& pass, const Device& device, Index depth, const PartLimits& limits, Layout& layout)
      : pass_(pass),
        device_(device),
        backprojector_(RM_FOR_EVERY_BACKEND(device, make_cone_backprojector)(pass.work.fdk, {depth, limits.part_rows},
                                                                             device, layout)),
        views_per_take_(std::min(backprojector_->views_per_add(), limits.part_views)),
        preprocessor_(pass.steps, {limits.part_views, limits.part_rows, views_per_take_, limits.part_rows}, device,
                      layout) {}

  void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    if (part == 0) {
      const Range slices = pass_.slices_of(batch.output[0]);
      current_ = {
          {slices, pass_.work.fdk.rows_sampled(slices), pass_.work.fdk.rows_needed(slices), view_as<float>(output)},
          pass_.fresh_rows(batch.output[0], batch.inputs[0][1])};
    }
    const RawPart raw{input, batch.inputs[part][0], current_.slab.rows_needed, current_.counted_rows};
    preprocessor_.prepare(raw, workspace);
    for (const Range& views : runs_of(raw.views, views_per_take_)) {
      backprojector_->add(preprocessor_.take(raw, views, raw.rows, workspace), views.begin, current_.slab, workspace);
    }
  }

  void finish(const Batch& /*batch*/, const Array& /*output*/, Workspace& workspace) override {
    if (pass_.work.mask) pass_.work.mask->apply(device_, current_.slab.slices, current_.slab.voxels, workspace.queue());
  }

  [[nodiscard]] Counts counts(const Workspace& workspace) const override {
    return counts_of(preprocessor_.counts(workspace));
  }

 private:
  /// Finding a slab's rows looks at every view, so it is done once a batch.
  struct Current {
    Slab slab;
    Range counted_rows;
  };

  const ConePass& pass_;
  const Device& device_;
  std::unique_ptr<ConeBackprojector> backprojector_;
  Index views_per_take_;
  Preprocessor preprocessor_;
  Current current_{};
};

std::unique_ptr<Program> ConePass::program(const Device& device, Index depth, Layout& layout) const {
  return std::make_unique<ConeProgram>(*this, device, depth, limits_of(*this, depth), layout);
}

}  // namespace

std::unique_ptr<Pass> cone_pass(ConeWork work, const Preprocessing& steps) {
  return std::make_unique<ConePass>(std::move(work), steps);
}

}  // namespace raymill
