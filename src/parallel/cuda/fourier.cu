// The Fourier method on a GPU. Three passes of transforms, with the gather after the first.
#include <bit>

#include "filter/cuda_rows.cuh"
#include "filter/pair_formulas.hpp"
#include "parallel/cuda/gather.cuh"
#include "parallel/cuda/methods.hpp"
#include "parallel/fourier_plan.hpp"

namespace raymill::cuda {
namespace {

__device__ float2 weighted(float2 value, float gain, const ViewFactor& factor, int k) {
  float sin = 0;
  float cos = 0;
  __sincosf(3.14159265F * half_turns_at(factor, k), &sin, &cos);
  gain *= factor.weight;
  return complex_product(value, {gain * cos, gain * sin});
}

/// Parts the spectra of a pair of views, and filters them.
struct ToPolar {
  const float* response;
  const ViewFactor* factors;  ///< From the first of these views on, as is `polar`.
  float2* polar;
  int views;
  int samples;
  int lanes;

  template <class Line>
  __device__ void operator()(int pair, int slice, const Line& spectrum) const {
    const bool has_odd = 2 * pair + 1 < views;
    const ViewFactor even = factors[2 * pair];
    const ViewFactor odd = factors[2 * pair + (has_odd ? 1 : 0)];
    float2* of_even = polar + Index(2 * pair) * samples * lanes + slice * sector_values;
    float2* of_odd = of_even + Index{samples} * lanes;
    each_in_block(samples, [&](int k) {
      const float4 both = parted(spectrum(k), spectrum(k == 0 ? 0 : 2 * samples - k));
      const float gain = 0.5F * __ldg(response + k);
      of_even[polar_place(k, lanes)] = weighted({both.x, both.y}, gain, even, k);
      if (has_odd) of_odd[polar_place(k, lanes)] = weighted({both.z, both.w}, gain, odd, k);
    });
  }
};

/// The grid once it has been transformed along y, with only the slice's rows: (slice, group of rows, x frequency, row).
struct HalfInverted {
  View3<float2> values;
  int size;
  int grid;

  [[nodiscard]] __device__ float2& at(int slice, unsigned y, int k) const {
    return values(slice, y / sector_values, k * sector_values + y % sector_values);
  }

  template <class Line>
  __device__ void operator()(int slice, int k, const Line& column) const {
    each_in_block(size + size % 2, [&](int y) { at(slice, y, k) = column(cell_of(y, size, grid)); });
  }
};

/// Rows are real, so one complex line carries two, and the negative frequencies follow from the positive.
struct JoinedRows {
  HalfInverted rows;

  __device__ float2 operator()(int slice, int pair, int bin) const {
    const float4 both = __ldg(reinterpret_cast<const float4*>(&rows.at(slice, 2 * pair, min(bin, rows.grid - bin))));
    return joined({both.x, both.y}, {both.z, both.w}, bin, rows.grid);
  }
};

struct ToPixels {
  View3<float> slices;
  const float* unspread;
  int grid;

  template <class Line>
  __device__ void operator()(int slice, int pair, const Line& line) const {
    const int size = int(slices.columns);
    const float even_gain = unspread[2 * pair];
    const float odd_gain = unspread[min(2 * pair + 1, size - 1)];
    each_in_block(size, [&](int x) {
      const float2 value = line(cell_of(x, size, grid));
      const float gain = __ldg(unspread + x);
      slices(slice, 2 * pair, x) = value.x * gain * even_gain;
      if (2 * pair + 1 < size) slices(slice, 2 * pair + 1, x) = value.y * gain * odd_gain;
    });
  }
};

class Fourier final : public Backprojector {
 public:
  Fourier(const ParallelPlan& plan, FourierPlan tables, int lanes, int capability, Layout& layout)
      : gridding_(tables.gridding),
        row_(plan.row),
        capability_(capability),
        views_per_add_(views_per_step(lanes, plan.row.padded, plan.views())),
        cells_per_slice_(Index{half_grid(gridding_)} * gridding_.grid),
        slices_per_step_(Index(std::bit_floor(
            std::uint64_t(std::clamp<Index>(best_step_bytes / (cells_per_slice_ * Index{sizeof(float2)}), 1, lanes))))),
        rows_(plan.row.padded, views_per_add_ / 2 * lanes, layout),
        grid_lines_(gridding_.grid, slices_per_step_ * half_grid(gridding_), layout),
        response_(layout.table(plan.response)),
        rays_(layout.table(std::move(tables.rays))),
        first_in_bucket_(layout.table(std::move(tables.first_in_bucket))),
        factors_(layout.table(std::move(tables.factors))),
        unspread_(layout.table(std::move(tables.unspread))),
        polar_(layout.scratch<float2>(plan.views() * gridding_.samples * lanes)),
        cells_(layout.scratch<float2>(cells_per_slice_ * lanes)),
        half_inverted_(
            layout.scratch<float2>(slices_per_step_ * round_up(plan.size, sector_values) * half_grid(gridding_))) {}

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    const int lanes = lanes_for(line_integrals.rows);
    const int views = int(line_integrals.frames);
    const ToPolar store{.response = workspace[response_],
                        .factors = workspace[factors_] + first_view,
                        .polar = workspace[polar_] + first_view * gridding_.samples * lanes,
                        .views = views,
                        .samples = gridding_.samples,
                        .lanes = lanes};
    rows_.run<Direction::forward>({ceil_div(views, 2), line_integrals.rows},
                                  PaddedPairs<View3<const float>>{line_integrals, row_, views}, store, workspace);
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    const View3<float2> cells{workspace[cells_], slices.frames, half_grid(gridding_), gridding_.grid};
    gather({gridding_, workspace[rays_], workspace[first_in_bucket_], workspace[polar_], cells},
           lanes_for(slices.frames), capability_, workspace.queue());
    for (const Range& step : runs_of({0, slices.frames}, slices_per_step_)) {
      invert(frames_of(cells, step), frames_of(slices, step), workspace);
    }
  }

 private:
  void invert(View3<const float2> cells, View3<float> slices, Workspace& workspace) const {
    const int grid = gridding_.grid;
    const Index size = slices.columns;
    const HalfInverted rows{
        {workspace[half_inverted_], slices.frames, ceil_div(size, sector_values), cells.rows * sector_values},
        int(size),
        grid};
    grid_lines_.run<Direction::inverse>({slices.frames, grid / 2 + 1}, cells, rows, workspace);
    grid_lines_.run<Direction::inverse>({slices.frames, ceil_div(size, 2)}, JoinedRows{rows},
                                        ToPixels{slices, workspace[unspread_], grid}, workspace);
  }

  Gridding gridding_;
  PaddedRow row_;
  int capability_;
  Index views_per_add_;
  Index cells_per_slice_;
  Index slices_per_step_;
  LineTransform rows_;
  LineTransform grid_lines_;
  Slot<const float> response_;
  Slot<const Ray> rays_;
  Slot<const int> first_in_bucket_;
  Slot<const ViewFactor> factors_;
  Slot<const float> unspread_;
  Slot<float2> polar_;
  Slot<float2> cells_;
  Slot<float2> half_inverted_;
};

}  // namespace

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, Index depth, int capability, Layout& layout) {
  return std::make_unique<Fourier>(plan, FourierPlan(plan), lanes_for(depth), capability, layout);
}

}  // namespace raymill::cuda
