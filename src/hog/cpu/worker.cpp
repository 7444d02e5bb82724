// A worker uses one core.
#include <algorithm>

#include "core/view.hpp"
#include "hog/cpu/blocks.hpp"
#include "hog/cpu/sums.hpp"

namespace raymill::cpu {
namespace {

class HogWorker final : public hog::Worker {
 public:
  HogWorker(const BlockTables& tables, const std::vector<float>& search_weights)
      : plan_(tables.plan), tables_(tables), search_weights_(search_weights), scratch_(tables) {}

  void describe(const hog::Patches& patches, const Array& descriptors) override {
    for (Index row = 0; const hog::Patch& patch : patches.all) {
      make_blocks(tables_, patch, {view_as<float>(descriptors).row(0, row++), plan_.descriptor_order()}, scratch_);
    }
  }

  void evaluate(const hog::Patches& patches, std::span<double> sums) override {
    std::ranges::fill(sums, 0);
    const Index count = std::ssize(patches.all);
    if (plan_.is_linear()) {
      for (Index row = 0; row < count; ++row) {
        make_blocks(tables_, patches.all[row], {.sums = &sums[row * plan_.functions()]}, scratch_);
      }
      return;
    }
    const Index length = plan_.padded_length();
    descriptors_.resize(count * length);
    describe(patches, {.data = descriptors_.data(), .shape = {1, count, length}});
    for (Index at = 0; !plan_.used.empty() && at < count * length; ++at) descriptors_[at] *= plan_.used[at % length];
    const Index vectors = plan_.vector_count();
    values_.resize(count * vectors);
    kernel_values(plan_, descriptors_.data(), count, values_.data());
    for (Index at = 0; at < std::ssize(sums); ++at) {
      const double* values = values_.data() + at / plan_.functions() * vectors;
      const Index function = at % plan_.functions();
      for (Index k = plan_.first_member[function]; k < plan_.first_member[function + 1]; ++k) {
        sums[at] += plan_.members[k].alpha * values[plan_.members[k].vector];
      }
    }
  }

  std::vector<hog::Hit> search(const hog::Patches& patches, hog::Threshold threshold,
                               const std::stop_token& /*stop*/) override {
    std::vector<hog::Hit> hits;
    for (int number = 0; const hog::Patch& patch : patches.all) {
      // An odd number of cache lines, so that the rows of a window fall in different sets.
      const Index pitch = round_up(patch.x.blocks, 32) + 16;
      const hog::BlockOrder order{1, pitch, pitch * (patch.y.blocks | 1)};
      const Index floats = plan_.shape.values() * order.v + spare_block_rows * pitch;
      if (std::ssize(planes_) < floats) planes_.resize(floats);
      make_blocks(tables_, patch, {planes_.data(), order}, scratch_);
      find_windows(plan_, search_weights_.data(), patch, number++, planes_.data(), order, threshold, hits);
    }
    return hits;
  }

 private:
  const hog::Plan& plan_;
  const BlockTables& tables_;
  const std::vector<float>& search_weights_;
  BlockScratch scratch_;
  std::vector<float> descriptors_;
  std::vector<double> values_;
  std::vector<float> planes_;
};

class HogKernels final : public hog::Kernels {
 public:
  explicit HogKernels(const hog::Plan& plan) : tables_(plan), search_weights_(hog::weights_by_column(plan)) {}

  [[nodiscard]] std::unique_ptr<hog::Worker> make_worker() const override {
    return std::make_unique<HogWorker>(tables_, search_weights_);
  }

 private:
  BlockTables tables_;
  std::vector<float> search_weights_;
};

}  // namespace

std::unique_ptr<hog::Kernels> make_hog_kernels(const hog::Plan& plan, Device& /*device*/) {
  return std::make_unique<HogKernels>(plan);
}

}  // namespace raymill::cpu
