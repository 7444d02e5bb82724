// The Fourier method: each `add` spreads its views straight onto the grid, so memory does not grow with their number.
//
// Threads share that out by rings round the origin. A ring is the same frequencies of every view, so all rings cost the
// same, and is wide enough that it touches only its two neighbours. Even rings go first, then odd: no locks, and the
// same sums in the same order with any number of threads.
//
// A slab that would leave many lanes empty is made in narrower parts. They keep the full depth's rings and adds, so a
// slice gets the same bits in any of them.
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

/// For 1, 2, 4 and so on up to `depth` slices.
std::vector<RowBatches> batches_up_to(int depth, const PaddedRow& row, Layout& layout) {
  std::vector<RowBatches> all;
  for (int each = 1; each <= depth; each *= 2) all.emplace_back(row, each, layout);
  return all;
}

/// Some of a slab's slices, on a grid of their own.
struct Part {
  Range slices;
  const RowBatches* batches;
  HalfGrid grid;
};

class Fourier final : public Backprojector {
 public:
  Fourier(const ParallelPlan& plan, const FourierPlan& fourier, int depth, Layout& layout)
      : gridding_(fourier.gridding),
        kernel_(gridding_),
        by_depth_(batches_up_to(depth, plan.row, layout)),
        batches_(by_depth_.back()),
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
    const std::span rays(workspace[rays_] + first_view, line_integrals.frames);
    if (first_view == 0) touch_pages(workspace[samples_], runs() * run_stride_);
    for_each_part(line_integrals.rows, workspace, [&](const Part& part) {
      if (first_view == 0) clear(part.grid);
      View3<const float> rows = line_integrals;
      rows.data = line_integrals.row(0, part.slices.begin);
      rows.rows = part.slices.size();
      sample(rows, rays, *part.batches, workspace);
      spread(workspace[samples_], rays, part);
    });
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    for_each_part(slices.frames, workspace, [&](const Part& part) {
      const RowBatches& batches = *part.batches;
      const HalfGrid& grid = part.grid;
      team_.for_each_item(batches.count(grid.columns()), workspace, [&](Index batch, float* scratch) {
        invert_columns(grid, batches.frames_of(batch, grid.columns()), slices.rows, *along_y_, scratch);
      });
      team_.for_each_item(batches.count(slices.rows), workspace, [&](Index batch, float* scratch) {
        invert_rows(grid, batches.frames_of(batch, slices.rows), workspace[unspread_], *along_x_, scratch,
                    frames_of(slices, part.slices));
      });
    });
  }

 private:
  [[nodiscard]] Index runs() const { return gridding_.samples / run_length; }
  [[nodiscard]] HalfGrid grid_at(float* cells) const { return {cells, gridding_.grid, batches_.depth()}; }

  /// Time grows with the lanes from four on, so 5, 6 and 9 to 12 slices take two parts. Those fit the deepest grid.
  template <class Visit>
  void for_each_part(Index slices, const Workspace& workspace, const Visit& visit) const {
    const auto head = Index(std::bit_floor(std::size_t(slices)));
    const Index most = head >= 4 && 2 * slices <= 3 * head ? head : slices;
    float* cells = workspace[cells_];
    for (Index first = 0; first < slices; first += most) {
      const Range some{first, std::min(first + most, slices)};
      const RowBatches& batches = by_depth_[std::bit_width(std::size_t(some.size() - 1))];
      const HalfGrid grid{cells, gridding_.grid, batches.depth()};
      visit(Part{some, &batches, grid});
      cells = grid.column(grid.columns());
    }
  }

  void sample(View3<const float> rows, std::span<const HalfRay> rays, const RowBatches& batches,
              const Workspace& workspace) const {
    team_.for_each_item(batches.count(rows.frames), workspace, [&](Index batch, float* spectra) {
      const Range views = batches.frames_of(batch, rows.frames);
      batches.transform(rows, views, spectra, spectra + batches.floats());
      make_samples(spectra, {workspace[response_], std::size_t(gridding_.samples)},
                   rays.subspan(views.begin, views.size()), batches.depth(),
                   workspace[samples_] + batch * run_length * 2 * batches.lanes(), run_stride_);
    });
  }

  void spread(const float* samples, std::span<const HalfRay> rays, const Part& part) const {
    const Index ring_runs = runs_per_ring(gridding_, kernel_.taps, batches_);
    const Index rings = ceil_div(runs(), ring_runs);
    // Narrow cells are rewritten in wider stretches, so rings that run together may have to lie further apart.
    const Index period = round_up(ceil_div(runs_per_ring(gridding_, kernel_.taps, *part.batches), ring_runs) + 1, 2);
    for (const Index parity : {0, 1}) {
      for (Index ring = parity; ring < std::min(period, rings); ring += 2) {
        for_each_item(ceil_div(rings - ring, period), [&](Index item) {
          const Index first = (ring + item * period) * ring_runs;
          for (Index run = first; run < std::min(runs(), first + ring_runs); ++run) {
            spread_run(samples + run * run_stride_, run, rays, kernel_, part.grid);
          }
        });
      }
    }
  }

  Gridding gridding_;
  KernelPolynomials kernel_;
  std::vector<RowBatches> by_depth_;
  const RowBatches& batches_;  ///< The deepest.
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
