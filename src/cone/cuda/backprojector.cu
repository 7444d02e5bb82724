// FDK on a GPU: weighs and filters views into a store, and back-projects it whenever it is full.
#include <algorithm>

#include "cone/cuda/launches.cuh"
#include "device/cuda/cuda_device.hpp"
#include "device/cuda/half_scale.cuh"
#include "filter/cuda_rows.cuh"

namespace raymill::cuda {
namespace {

/// Line integrals times their weights, by the views and rows of one `add`.
struct Weighted {
  View3<float> line_integrals;
  const ViewWeights* weights;
  Redundancy redundancy;
  int first_row;

  __device__ float operator()(int view, int row, int column) const {
    const ViewWeights& of_view = weights[view];
    return line_integrals(view, row, column) * cosine_weight(of_view, float(column), float(first_row + row)) *
           redundancy_weight(of_view, redundancy, float(column), float(first_row + row));
  }
};

/// Weighted rows smoothed down the columns and continued beyond their ends.
struct Extended {
  View3<const float> weighted;
  const float* taps;
  int tap_count;
  int first_row;  ///< Of `weighted`, that row 0 here is.
  Extrapolation extrapolation;

  __device__ float operator()(int view, int row, int bin) const {
    const int middle = first_row + row;
    const auto smoothed = [&](int column) {
      float sum = 0;
      for (int other = max(middle - tap_count + 1, 0); other < min(middle + tap_count, int(weighted.rows)); ++other) {
        sum += taps[abs(other - middle)] * weighted(view, other, column);
      }
      return sum;
    };
    return extrapolated(extrapolation, smoothed, bin - extrapolation.left, int(weighted.columns));
  }
};

void weigh_in_place(const Weighted& weighted, Queue& queue) {
  const View3<float> values = weighted.line_integrals;
  transform(queue, {values.frames, values.rows, values.columns}, weighted,
            [=] __device__(int view, int row, int column, float value) { values(view, row, column) = value; });
}

/// Stores `kept` bins of filtered lines, from `first_bin` on, inside a border of zeros.
struct KeptViews {
  View3<float> store;
  unsigned* peak;
  int first_bin;  ///< May lie up to one period outside the line.
  int kept;
  int length;

  template <class Line>
  __device__ void operator()(int pair, int row, const Line& line) const {
    const auto put = [&](int stored_row, const auto& value_at) {
      float* even = store.row(2 * pair, stored_row);
      const bool has_odd = 2 * pair + 1 < store.frames;
      each_in_block(int(store.columns), [&](int column) {
        const float2 value = value_at(column - border);
        even[column] = value.x;
        if (has_odd) even[store.frame_stride + column] = value.y;
      });
    };
    float2 largest{};
    put(row + border, [&](int column) {
      const int bin = first_bin + column;
      const float2 value = column >= 0 && column < kept ? line(bin < 0        ? bin + length
                                                               : bin < length ? bin
                                                                              : bin - length)
                                                        : float2{};
      largest = {fmaxf(largest.x, fabsf(value.x)), fmaxf(largest.y, fabsf(value.y))};
      return value;
    });
    note_peak(peak, largest);
    const int rows = int(store.rows) - 2 * border;
#pragma unroll 1
    for (int blank = row; blank < 2 * border; blank += rows) {
      put(blank < border ? blank : rows + blank, [](int /*column*/) { return float2{}; });
    }
  }
};

void make_patches(View3<const float> store, const unsigned* peak, View3<Patch> patches, Queue& queue) {
  transform(
      queue, {store.frames, store.rows, store.columns},
      [=] __device__(int view, int row, int column) -> Patch {
        const float scale = scale_under(patch_top, *peak);
        const float* upper = store.row(view, row);
        const float* lower = store.row(view, min(row + 1, int(store.rows) - 1));
        const int right = min(column + 1, int(store.columns) - 1);
        const float2 base{upper[column] * scale, upper[right] * scale};
        return {__floats2half2_rn(base.x, base.y), __floats2half2_rn((lower[column] * scale - base.x) * slope_gain,
                                                                     (lower[right] * scale - base.y) * slope_gain)};
      },
      [=] __device__(int view, int row, int column, const Patch& patch) { patches(view, row, column) = patch; });
}

template <class Cell>
View3<const uint4> in_copies(View3<Cell> cells) {
  return {reinterpret_cast<const uint4*>(cells.data), cells.frames, cells.rows,
          cells.columns / Index{sizeof(uint4) / sizeof(Cell)}};
}

/// Which kernels take a job's views: one that stages them, as far as it can, and the general one for the rest.
struct Division {
  Division(const Fdk& plan, int capability) : staged(staging_for(plan, capability)), fan(fan_coverage(plan)) {
    if (staged ? !staged->whole : !fan || !fan->whole) general = sampling_for(plan);
  }

  [[nodiscard]] bool is_shared() const { return general && (staged || fan); }
  [[nodiscard]] Shape block() const { return staged ? staged_block : fan_block; }

  std::optional<Staging> staged;
  std::optional<Coverage> fan;
  std::optional<Sampling> general;
};

class GpuFdk final : public ConeBackprojector {
 public:
  GpuFdk(const Fdk& plan, const SlabLimits& limits, int capability, Layout& layout)
      : plan_(plan),
        kernels_(plan, capability),
        store_(plan, limits, sizeof(float) + sizeof(Patch)),
        filter_(plan.row, plan.response, 1, store_.views_per_add / 2 * limits.rows_needed, layout),
        weights_(layout.table(plan.weights)),
        taps_(layout.table(plan.column_taps)),
        matrices_(layout.table(plan.matrices)),
        peak_(layout.scratch<unsigned>(1)),
        filtered_(layout.scratch<float>(store_.views_per_launch * store_.pixels)),
        patches_(layout.scratch<Patch>(
            kernels_.staged && kernels_.staged->patches ? store_.views_per_launch * store_.pixels : 0)),
        left_views_(layout.scratch<unsigned>(kernels_.is_shared() ? words_for_left_views(plan, limits, kernels_.block())
                                                                  : 0)) {}

  [[nodiscard]] Index views_per_add() const override { return store_.views_per_add; }

  void add(View3<float> line_integrals, Index first_view, const Slab& slab, Workspace& workspace) const override {
    const Range added{first_view, first_view + line_integrals.frames};
    for (const Range& launched : store_.launches_of(added)) {
      const Index first = launched.begin;
      const Range views = intersect(added, launched);
      const View3<float> store{workspace[filtered_], launched.size(), slab.rows_sampled.size() + 2 * Index{border},
                               store_.columns};
      if (views.begin == first) workspace.queue().zero(workspace[peak_], sizeof(unsigned));
      filter(frames_of(line_integrals, {views.begin - first_view, views.end - first_view}), views.begin, slab,
             frames_of(store, {views.begin - first, views.end - first}), workspace);
      if (views.end == launched.end) backproject(store, first, slab, workspace);
    }
  }

 private:
  void filter(View3<float> line_integrals, Index first_view, const Slab& slab, View3<float> store,
              Workspace& workspace) const {
    const int views = int(line_integrals.frames);
    const int rows = int(slab.rows_sampled.size());
    const Weighted weighted{line_integrals, workspace[weights_] + first_view, plan_.redundancy,
                            int(slab.rows_needed.begin)};
    const KeptViews kept{store, workspace[peak_], int(plan_.kept.begin) + plan_.extrapolation.left,
                         int(plan_.kept.size()), plan_.row.padded};
    if (plan_.column_taps == std::vector<float>{1} && plan_.row.columns == plan_.columns) {
      return filter_.apply(views, rows, weighted, kept, workspace);
    }
    weigh_in_place(weighted, workspace.queue());
    const Extended extended{line_integrals, workspace[taps_], int(plan_.column_taps.size()),
                            int(slab.rows_sampled.begin - slab.rows_needed.begin), plan_.extrapolation};
    filter_.apply(views, rows, extended, kept, workspace);
  }

  void backproject(View3<const float> store, Index first_view, const Slab& slab, Workspace& workspace) const {
    ConeLaunch job{.matrices = workspace[matrices_] + first_view,
                   .views = int(store.frames),
                   .first_column = int(plan_.kept.begin) - border,
                   .first_row = int(slab.rows_sampled.begin) - border,
                   .first_slice = int(slab.slices.begin),
                   .voxels = slab.voxels,
                   .overwrite = first_view == 0,
                   .left_views = kernels_.is_shared() ? workspace[left_views_] : nullptr,
                   .staged_depth = int(kernels_.block()[0])};
    if (kernels_.staged) stage(job, *kernels_.staged, store, workspace);
    if (kernels_.fan) backproject_fan(job, store, workspace.queue());
    if (kernels_.is_shared()) job.overwrite = false;
    if (kernels_.general) backproject_general(job, *kernels_.general, store, workspace.queue());
  }

  void stage(const ConeLaunch& job, const Staging& staging, View3<const float> store, Workspace& workspace) const {
    if (!staging.patches) return backproject_staged(job, staging, in_copies(store), nullptr, workspace.queue());
    const View3<Patch> patches{workspace[patches_], store.frames, store.rows, store.columns};
    make_patches(store, workspace[peak_], patches, workspace.queue());
    backproject_staged(job, staging, in_copies(patches), workspace[peak_], workspace.queue());
  }

  const Fdk& plan_;
  Division kernels_;
  ViewStore store_;
  RowFilter filter_;
  Slot<const ViewWeights> weights_;
  Slot<const float> taps_;
  Slot<const ViewMatrix> matrices_;
  Slot<unsigned> peak_;
  Slot<float> filtered_;
  Slot<Patch> patches_;
  Slot<unsigned> left_views_;
};

}  // namespace

std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& device, Layout& layout) {
  return std::make_unique<GpuFdk>(plan, limits, capability_of(device), layout);
}

void mask(const FieldOfView& field, const VoxelPlace& place, const Slab& slab, Queue& queue) {
  const View3<float> voxels = slab.voxels;
  const auto first_slice = float(slab.slices.begin);
  transform(
      queue, {voxels.frames, voxels.rows, voxels.columns},
      [=] __device__(int slice, int y, int x) -> bool {
        const auto along = [&](const std::array<float, 4>& axis) {
          return axis[0] * (first_slice + float(slice)) + axis[1] * float(y) + axis[2] * float(x) + axis[3];
        };
        return field_contains(field, along(place[0]), along(place[1]), along(place[2]));
      },
      [=] __device__(int slice, int y, int x, bool seen) {
        if (!seen) voxels(slice, y, x) = 0;
      });
}

}  // namespace raymill::cuda
