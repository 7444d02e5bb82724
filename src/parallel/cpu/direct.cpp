// Direct back-projection: each `add` filters its views, keeps the bins that the slice can reach, and adds them to
// every tile of the slab's images.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "device/cpu/lanes.hpp"
#include "filter/cpu.hpp"
#include "parallel/cpu/fresh_pages.hpp"
#include "parallel/cpu/methods.hpp"
#include "parallel/cpu/tile.hpp"

namespace raymill::cpu {
namespace {

/// A vector of pixels takes about 1.5 times as long as a vector of slices (AMD EPYC, AVX-512).
VectorShape shape_for(int depth, int oversample) {
  const int pixels = (lane_count() - 1) / oversample + 1;
  if (3 * depth < 2 * pixels) return {.slices = 1, .pixels = pixels};
  return {.slices = int(std::bit_ceil(unsigned(depth))), .pixels = 1};
}

/// The bins of a filtered row that any block can read, on each side of the slice's middle.
Index bins_in_reach(const ParallelPlan& plan) {
  return Index(std::numbers::sqrt2 * (double(plan.size) / 2 + largest_block) * plan.oversample) + 2;
}

/// Where each view's stored row starts, counted from detector column 0.
std::vector<Index> first_bins_of(const ParallelPlan& plan) {
  std::vector<Index> first_bins(plan.views(), -bins_in_reach(plan));
  for (Index view = 0; view < plan.views(); ++view)
    first_bins[view] += Index(std::floor(plan.center_of(view) * plan.oversample));
  return first_bins;
}

std::vector<ViewLine> lines_of(const ParallelPlan& plan, const std::vector<Index>& first_bins) {
  const double middle = double(plan.size - 1) / 2;
  const auto fixed = [](double bins) { return Index(std::ldexp(bins, ViewLine::fraction_bits)); };
  std::vector<ViewLine> lines;
  for (Index view = 0; view < plan.views(); ++view) {
    const double per_x = plan.oversample * std::cos(plan.angles[view]);
    const double per_y = -plan.oversample * std::sin(plan.angles[view]);
    const double origin = plan.oversample * plan.center_of(view) - double(first_bins[view]) - middle * (per_x + per_y);
    lines.push_back({fixed(origin), fixed(per_x), fixed(per_y)});
  }
  return lines;
}

/// A slab is one image with `shape_.slices` slices to a pixel, or an image for each slice.
class Direct final : public Backprojector {
 public:
  Direct(const ParallelPlan& plan, int depth, Layout& layout)
      : size_(plan.size),
        shape_(shape_for(depth, plan.oversample)),
        // Enough to repay a sweep through the images.
        views_per_add_(std::min<Index>(plan.views(), std::max(32, 128 / plan.oversample))),
        bins_(2 * bins_in_reach(plan) + most_lanes + 2),
        first_bins_(first_bins_of(plan)),
        row_stride_(stride_for(bins_ * shape_.slices)),
        image_stride_(stride_for((size_ + largest_block) * shape_.slices)),
        filter_(plan.row, plan.response, plan.oversample, int(std::bit_ceil(unsigned(depth))), views_per_add_, layout),
        lines_(layout.table(lines_of(plan, first_bins_))),
        weights_(layout.table(std::vector<float>(plan.weights.begin(), plan.weights.end()))),
        rows_(layout.scratch<float>(images_for(depth) * views_per_add_ * row_stride_)),
        images_(layout.scratch<float>(images_for(depth) * image_floats())) {}

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    const Index images = images_for(line_integrals.rows);
    filter_.apply(line_integrals, workspace, [&](Range views, const float* bins) {
      for (Index view = views.begin; view < views.end; ++view, bins += filter_.batches().depth()) {
        const float weight = workspace[weights_][first_view + view];
        for (Index image = 0; image < images; ++image)
          store_row(bins + image, first_bins_[first_view + view], weight, row_at(workspace, image, view));
      }
    });

    const Index width = tile_width(shape_);
    const Index across = ceil_div(size_, width);
    const Index down = ceil_div(size_, tile_height);
    const FarApart order(images * down * across);
    for_each_item(order.count(), [&](Index turn) {
      const Index tile = order[turn];
      const Index image = tile / (down * across);
      const Index y = tile / across % down * tile_height;
      const Index x = tile % across * width;
      backproject_tile({.shape = shape_,
                        .views = {workspace[lines_] + first_view, std::size_t(line_integrals.frames)},
                        .rows = row_at(workspace, image, 0),
                        .row_stride = row_stride_,
                        .image = workspace[images_] + image * image_floats(),
                        .image_stride = image_stride_,
                        .overwrite = first_view == 0},
                       {y, std::min(size_, y + tile_height)}, {x, std::min(size_, x + width)});
    });
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    for_each_run_of_rows({images_for(slices.frames), size_, size_ * shape_.slices}, [&](Range rows) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        const Index image = row / size_;
        const Index y = row % size_;
        std::array<float*, most_lanes> targets{};
        for (Index lane = 0; lane < std::min<Index>(shape_.slices, slices.frames); ++lane) {
          targets[lane] = slices.row(image + lane, y);
        }
        lanes_to_rows(workspace[images_] + image * image_floats() + y * image_stride_, size_,
                      std::span(targets).first(shape_.slices));
      }
    });
  }

 private:
  [[nodiscard]] Index images_for(Index slices) const { return ceil_div(slices, shape_.slices); }
  [[nodiscard]] Index image_floats() const { return round_up(size_, largest_block) * image_stride_; }

  [[nodiscard]] float* row_at(const Workspace& workspace, Index image, Index view) const {
    return workspace[rows_] + (image * views_per_add_ + view) * row_stride_;
  }

  /// Unrolls the periodic row, so that the inner loops need neither wrap nor clip.
  void store_row(const float* filtered, Index first_bin, float weight, float* row) const {
    const Index period = filter_.period();
    Index bin = (first_bin % period + period) % period;
    for (Index i = 0; i < bins_; ++i) {
      const float* from = filtered + bin * filter_.batches().lanes();
      row = std::transform(from, from + shape_.slices, row, [weight](float value) { return weight * value; });
      if (++bin == period) bin = 0;
    }
  }

  Index size_;
  VectorShape shape_;
  Index views_per_add_;
  Index bins_;
  std::vector<Index> first_bins_;
  Index row_stride_;
  Index image_stride_;
  RowFilter filter_;
  Slot<const ViewLine> lines_;
  Slot<const float> weights_;
  Slot<float> rows_;
  Slot<float> images_;
};

}  // namespace

std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, int depth, Layout& layout) {
  return std::make_unique<Direct>(plan, depth, layout);
}

}  // namespace raymill::cpu
