// The Fourier method: each `add` spreads its views straight onto the grid, so memory does not grow with their number.
//
// Threads share that out by rings round the origin. A ring is the same frequencies of every view, so all rings cost the
// same, and is wide enough that it touches only its two neighbours. Even rings go first, then odd: no locks, and the
// same sums in the same order with any number of threads.
#include <algorithm>
#include <bit>
#include <cmath>

#include "device/cpu/lanes.hpp"
#include "filter/cpu.hpp"
#include "parallel/cpu/fresh_pages.hpp"
#include "parallel/cpu/methods.hpp"
#include "parallel/cpu/spread.hpp"
#include "parallel/fourier_plan.hpp"

namespace raymill::cpu {
namespace {

std::vector<HalfRay> half_rays_of(const FourierPlan& fourier) {
  std::vector<HalfRay> rays(fourier.rays.size());
  for (const Ray& ray : fourier.rays) {
    const double sign = ray.x < 0 ? -1 : 1;
    rays[ray.view] = {sign * (double(ray.x) + ray.x_rest), sign * (double(ray.y) + ray.y_rest),
                      fourier.factors[ray.view], sign < 0};
  }
  return rays;
}

/// Frequency 0 is its own mirror image, which the grid adds again.
std::vector<float> half_response_of(std::vector<float> response) {
  response.front() /= 2;
  return response;
}

/// Samples further apart than the diagonal of what one rewrites share no cell.
Index runs_per_ring(const Gridding& gridding, int taps, const RowBatches& batches) {
  const double cells_per_run = double(run_length) * gridding.grid / (2 * gridding.samples);
  return Index(std::hypot(taps, column_cells(batches.depth(), taps, batches.lanes())) / cells_per_run) + 1;
}

/// In one long run for each thread, so that threads do not meet on fresh pages.
void clear(const HalfGrid& grid) {
  constexpr Index least_floats = 1 << 14;
  const Index each = std::max(ceil_div(grid.columns(), Index{thread_count()}), least_floats / grid.column_stride());
  for_each_item(ceil_div(grid.columns(), each), [&](Index run) {
    std::fill(grid.column(run * each), grid.column(std::min(grid.columns(), (run + 1) * each)), 0.0F);
  });
}

class Fourier final : public Backprojector {
 public:
  Fourier(const ParallelPlan& plan, const FourierPlan& fourier, int depth, Layout& layout)
      : gridding_(fourier.gridding),
        kernel_(gridding_),
        batches_(plan.row, depth, layout),
        // Batches for many cores, whose samples still fit the last-level cache.
        views_per_add_(std::min<Index>(plan.views(), std::min(256, 1024 / depth))),
        run_stride_((batches_.count(views_per_add_) * run_length * 2 + 1) * batches_.lanes()),
        along_y_(complex_inverse_fft(gridding_.grid)),
        along_x_(real_inverse_fft(gridding_.grid)),
        team_(std::max(2 * batches_.floats(), grid_at(nullptr).scratch_floats(batches_.lanes())),
              batches_.count(std::max(views_per_add_, plan.size)), layout),
        rays_(layout.table(half_rays_of(fourier))),
        response_(layout.table(half_response_of(plan.response))),
        unspread_(layout.table(fourier.unspread)),
        samples_(layout.scratch<float>(runs() * run_stride_)),
        cells_(layout.scratch<float>(grid_at(nullptr).columns() * grid_at(nullptr).column_stride())) {
    layout.allow_for(2 * fft_table_bytes(gridding_.grid));
  }

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    const HalfGrid grid = grid_at(workspace[cells_]);
    if (first_view == 0) {
      touch_pages(workspace[samples_], runs() * run_stride_);
      clear(grid);
    }
    const std::span rays(workspace[rays_] + first_view, line_integrals.frames);
    team_.for_each_item(batches_.count(line_integrals.frames), workspace, [&](Index batch, float* spectra) {
      const Range views = batches_.frames_of(batch, line_integrals.frames);
      batches_.transform(line_integrals, views, spectra, spectra + batches_.floats());
      make_samples(spectra, {workspace[response_], std::size_t(gridding_.samples)},
                   rays.subspan(views.begin, views.size()), grid.depth,
                   workspace[samples_] + batch * run_length * 2 * batches_.lanes(), run_stride_);
    });
    spread(workspace[samples_], rays, grid);
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    const HalfGrid grid = grid_at(workspace[cells_]);
    team_.for_each_item(batches_.count(grid.columns()), workspace, [&](Index batch, float* scratch) {
      invert_columns(grid, batches_.frames_of(batch, grid.columns()), slices.rows, *along_y_, scratch);
    });
    const FarApart order(batches_.count(slices.rows));
    team_.for_each_item(order.count(), workspace, [&](Index turn, float* scratch) {
      invert_rows(grid, batches_.frames_of(order[turn], slices.rows), workspace[unspread_], *along_x_, scratch, slices);
    });
  }

 private:
  [[nodiscard]] Index runs() const { return gridding_.samples / run_length; }
  [[nodiscard]] HalfGrid grid_at(float* cells) const { return {cells, gridding_.grid, batches_.depth()}; }

  void spread(const float* samples, std::span<const HalfRay> rays, const HalfGrid& grid) const {
    const Index ring_runs = runs_per_ring(gridding_, kernel_.taps, batches_);
    const Index rings = ceil_div(runs(), ring_runs);
    for (const Index parity : {0, 1}) {
      for_each_item((rings + 1 - parity) / 2, [&](Index item) {
        const Index first = (2 * item + parity) * ring_runs;
        for (Index run = first; run < std::min(runs(), first + ring_runs); ++run) {
          spread_run(samples + run * run_stride_, run, rays, kernel_, grid);
        }
      });
    }
  }

  Gridding gridding_;
  KernelPolynomials kernel_;
  RowBatches batches_;
  Index views_per_add_;
  Index run_stride_;
  std::unique_ptr<LaneFft> along_y_;
  std::unique_ptr<LaneFft> along_x_;
  Team team_;
  Slot<const HalfRay> rays_;
  Slot<const float> response_;
  Slot<const float> unspread_;
  Slot<float> samples_;
  Slot<float> cells_;
};

}  // namespace

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, int depth, Layout& layout) {
  return std::make_unique<Fourier>(plan, FourierPlan(plan), int(std::bit_ceil(unsigned(depth))), layout);
}

}  // namespace raymill::cpu
