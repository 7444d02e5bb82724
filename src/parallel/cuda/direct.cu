// The direct method on a GPU: filters the views into one store, then back-projects them all.
#include <bit>
#include <cmath>

#include "filter/cuda_rows.cuh"
#include "parallel/cuda/direct.cuh"
#include "parallel/cuda/methods.hpp"
#include "parallel/gpu_plan.hpp"

namespace raymill::cuda {
namespace {

// A launch stays short enough for a display's watchdog, and the tensor cores' sums, which round towards zero, stay
// within 1e-4.
constexpr Index rays_per_launch = 2048;

// High precision needs them within 1e-5.
constexpr Index rays_per_precise_sum = 256;

// A product costs the same however few of its slices are real; below these the plain kernel is quicker.
constexpr Index least_tensor_slices = 9;
constexpr Index least_precise_tensor_slices = 48;

// On a narrower detector the views all but cancel, which would magnify float16's rounding.
constexpr Index least_half_columns = 16;

/// Float32 holds every multiple of this up to 64 columns.
int exact_grain(int oversample) { return 16 * int(std::bit_ceil(unsigned(oversample))); }

std::vector<TiledView> tiled_views(const ParallelPlan& plan, int grain) {
  const auto fixed = [](double bins) { return Fixed{std::llround(bins * double{one_bin})}; };
  // Pixels lie a whole number of half steps from their tile's middle.
  const auto step = [&, unit = 2.0 * grain * DirectGeometry::fine_bin](double bins) {
    return float(std::round(bins * plan.oversample / unit) * unit);
  };
  const double first_middle = 3.5 - double(plan.size - 1) / 2;
  std::vector<TiledView> views;
  for (const auto& [direction, middle, first_bin, weight] : direct_views(plan)) {
    views.push_back({fixed(middle + first_middle * (direction.x + direction.y)),
                     fixed(8 * direction.x),
                     fixed(8 * direction.y),
                     {step(direction.x), step(direction.y)},
                     first_bin,
                     weight});
  }
  return views;
}

/// Stores the bins of the weighted rows that the slice can reach, and each slice's peak.
struct KeepRows {
  const TiledView* views;
  int length;
  View3<float> filtered;
  unsigned* peaks;

  template <class Line>
  __device__ void operator()(int pair, int slice, const Line& line) const {
    float peak = 0;
    for (int view = 2 * pair; view < min(2 * pair + 2, int(filtered.rows)); ++view) {
      const int first = views[view].first_bin + (views[view].first_bin < 0 ? length : 0);
      each_in_block(int(filtered.columns), [&, weight = views[view].weight, row = filtered.row(slice, view)](int bin) {
        // The overhang of a narrow detector spans several periods.
        const int wrapped = first + bin < length ? first + bin : first + bin - length;
        const float2 both = line(wrapped < length ? wrapped : wrapped % length);
        const float value = weight * (view % 2 == 0 ? both.x : both.y);
        row[bin] = value;
        peak = fmaxf(peak, fabsf(value));
      });
    }
    note_peak(peaks + slice, {peak, 0});
  }
};

void to_half(View3<const float> filtered, Part part, const TensorJob& job, uint4* to, Queue& queue) {
  const View3<uint4> samples{to, job.samples.frames, job.samples.rows, job.samples.columns};
  const unsigned* peaks = job.geometry.peaks;
  const int oversample = job.geometry.oversample;
  const int first_ray = job.first_ray;
  transform(
      queue, {samples.frames, samples.rows, samples.columns},
      [=] __device__(int plane, int ray, int column) -> uint4 {
        const int bin = column / groups_per_plane;
        const int first = plane * slices_per_plane + swizzled(column % groups_per_plane, bin) * slices_per_group;
        const float* from = &filtered(0, (first_ray + ray) / oversample, bin * oversample + ray % oversample);
        alignas(uint4) __half halves[slices_per_group];
#pragma unroll
        for (int i = 0; i < slices_per_group; ++i) {
          const int slice = min(first + i, int(filtered.frames) - 1);
          const float value = from[slice * filtered.frame_stride] * half_scale(peaks[slice]);
          halves[i] = __float2half_rn(part == Part::rounded ? value : value - __half2float(__float2half_rn(value)));
        }
        return *reinterpret_cast<const uint4*>(halves);
      },
      [=] __device__(int plane, int ray, int column, uint4 value) { samples(plane, ray, column) = value; });
}

/// The slices that a slab needs for the tensor cores.
Index tensor_threshold(const ParallelPlan& plan, Generation generation) {
  constexpr Index never = direct_depth + 1;
  if (plan.columns < least_half_columns) return never;
  if (plan.precision == Precision::standard) return least_tensor_slices;
  return generation == Generation::hopper ? least_precise_tensor_slices : never;
}

class Direct final : public Backprojector {
 public:
  Direct(const ParallelPlan& plan, Index depth, int capability, Layout& layout)
      : views_(plan.views()),
        oversample_(plan.oversample),
        generation_(generation_of(capability)),
        least_tensor_slices_(tensor_threshold(plan, generation_)),
        use_half_(plan.precision == Precision::standard && plan.columns >= least_half_columns),
        grain_(use_half_ ? exact_grain(oversample_) : 1),
        length_(oversample_ * plan.row.padded),
        bins_(direct_bins(plan)),
        views_per_add_(views_per_step(depth, length_, views_)),
        filter_(plan.row, plan.response, oversample_, views_per_add_ / 2 * depth, layout),
        table_(layout.table(tiled_views(plan, grain_))),
        peaks_(layout.scratch<unsigned>(direct_depth)),
        filtered_(layout.scratch<float>(depth * views_ * bins_ * oversample_)),
        samples_(layout.scratch<uint4>(
            depth >= least_tensor_slices_ ? count_of(samples_shape(depth, std::min(views_, views_per_launch()))) : 0)) {
  }

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    if (first_view == 0) workspace.queue().zero(workspace[peaks_], direct_depth * Index{sizeof(unsigned)});
    View3<float> kept = filtered(line_integrals.rows, workspace);
    kept.data = kept.row(0, first_view);
    kept.rows = line_integrals.frames;
    filter_.apply(int(line_integrals.frames), int(line_integrals.rows), line_integrals,
                  KeepRows{workspace[table_] + first_view, length_, kept, workspace[peaks_]}, workspace);
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    const DirectGeometry geometry{workspace[table_], oversample_, grain_, slices, workspace[peaks_]};
    for (const Range& views : runs_of({0, views_}, views_per_launch())) {
      if (slices.frames >= least_tensor_slices_) {
        multiply(geometry, views, workspace);
      } else {
        backproject_plain(geometry, filtered(slices.frames, workspace), views, use_half_, workspace.queue());
      }
    }
  }

 private:
  void multiply(const DirectGeometry& geometry, const Range& views, Workspace& workspace) const {
    Queue& queue = workspace.queue();
    const View3<const float> rows = filtered(geometry.slices.frames, workspace);
    const auto [planes, rays, columns] = samples_shape(rows.frames, views.size());
    TensorJob job{
        geometry, {workspace[samples_], planes, rays, columns}, int(views.begin) * oversample_, views.begin == 0};
    to_half(rows, Part::rounded, job, workspace[samples_], queue);
    if (use_half_) return backproject_tensor(job, generation_, queue);

    // High precision takes three products of parts; that of the two remainders is too small to matter.
    for (const Range& some : runs_of({0, rays}, rays_per_precise_sum)) {
      TensorJob short_job = job;
      short_job.samples.data = job.samples.row(0, some.begin);
      short_job.samples.rows = some.size();
      short_job.first_ray += int(some.begin);
      backproject_hopper(short_job, Part::rounded, queue);
      job.overwrites = false;
    }
    backproject_hopper(job, Part::remainder, queue);
    to_half(rows, Part::remainder, job, workspace[samples_], queue);
    backproject_hopper(job, Part::rounded, queue);
  }

  [[nodiscard]] Index views_per_launch() const { return rays_per_launch / oversample_; }

  [[nodiscard]] Shape samples_shape(Index slices, Index views) const {
    return {ceil_div(slices, slices_per_plane), views * oversample_, bins_ * groups_per_plane};
  }

  [[nodiscard]] View3<float> filtered(Index slices, const Workspace& workspace) const {
    return {workspace[filtered_], slices, views_, bins_ * oversample_};
  }

  Index views_;
  int oversample_;
  Generation generation_;
  Index least_tensor_slices_;
  bool use_half_;
  int grain_;
  int length_;  ///< Of a filtered row's period.
  Index bins_;  ///< Kept of each filtered row, before oversampling.
  Index views_per_add_;
  RowFilter filter_;
  Slot<const TiledView> table_;
  Slot<unsigned> peaks_;
  Slot<float> filtered_;
  Slot<uint4> samples_;
};

}  // namespace

std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, Index depth, int capability, Layout& layout) {
  return std::make_unique<Direct>(plan, depth, capability, layout);
}

}  // namespace raymill::cuda
