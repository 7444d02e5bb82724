#include "correct/stripes/by_sorting.hpp"
#include "correct/stripes/cuda/backend.cuh"

namespace raymill::cuda {
namespace {

constexpr int warp = 32;
constexpr int tile_warps = 8;

/// A block turns a tile of 32 views by 32 columns, into lines or with `Back` out of them.
template <bool Back, class Sample>
__global__ __launch_bounds__(warp* tile_warps) void turn_tiles(View3<Sample> projections, const int* order,
                                                               Lines lines) {
  __shared__ float tile[warp][warp + 1];  // By place, then column.
  const int first_column = int(blockIdx.x) * warp;
  const int first_place = int(blockIdx.y) * warp;
  const int row = int(blockIdx.z);
  const int lane = int(threadIdx.x);
  const auto for_each_cell = [&](bool along_lines, auto visit) {
#pragma unroll
    for (int pass = 0; pass < warp / tile_warps; ++pass) {
      const int other = pass * tile_warps + int(threadIdx.y);
      const int place = along_lines ? lane : other;
      const int column = along_lines ? other : lane;
      if (first_place + place >= lines.length || first_column + column >= lines.columns) continue;
      visit(tile[place][column], first_place + place, first_column + column);
    }
  };
  const Index first_line = Index{row} * lines.columns;
  if constexpr (Back) {
    for_each_cell(true, [&](float& cell, int place, int column) { cell = lines[first_line + column][place]; });
    __syncthreads();
    for_each_cell(false, [&](float cell, int place, int column) { projections(order[place], row, column) = cell; });
  } else {
    for_each_cell(false, [&](float& cell, int place, int column) { cell = projections(order[place], row, column); });
    __syncthreads();
    for_each_cell(true, [&](float cell, int place, int column) { lines[first_line + column][place] = cell; });
  }
}

LaunchShape tiles_of(const Lines& lines) {
  return {dim3(ceil_div(lines.columns, warp), ceil_div(lines.length, warp), lines.sinograms), dim3(warp, tile_warps)};
}

/// A thread keeps its window sorted in `Capacity` registers and slides it along a run of columns. A narrower window
/// sits between as many infinities of each sign, which leaves its median in the middle.
template <int Capacity>
struct SlidingMedian {
  static constexpr int run = 256;

  Lines lines;
  Lines medians;
  int window;

  [[nodiscard]] RM_HD int runs() const { return int(ceil_div(lines.columns, run)); }

  __device__ void operator()(Index index) const {
    const int place = int(index % lines.length);
    const int part = int(index / lines.length);
    const Index first_line = Index{part / runs()} * lines.columns;
    const int first = part % runs() * run;
    const int half = window / 2;
    const auto at = [&](int column) { return lines[first_line + mirrored(column, lines.columns)][place]; };
    float sorted[Capacity];
#pragma unroll
    for (int i = 0; i < Capacity; ++i) sorted[i] = i < Capacity / 2 - half ? -INFINITY : INFINITY;
    float entering = at(first - half);
    float leaving = INFINITY;
#pragma unroll 1
    for (int column = first - 2 * half; column < min(first + run, lines.columns); ++column) {
      const float next_entering = at(column + half + 1);
      const float next_leaving = column >= first ? at(column - half) : INFINITY;
      float below = -INFINITY;
#pragma unroll
      for (int i = 0; i < Capacity; ++i) {
        const float kept = i + 1 == Capacity ? INFINITY : sorted[i] < leaving ? sorted[i] : sorted[(i + 1) % Capacity];
        sorted[i] = fmaxf(below, fminf(kept, entering));
        below = kept;
      }
      if (column >= first) medians[first_line + column][place] = sorted[Capacity / 2];
      entering = next_entering;
      leaving = next_leaving;
    }
  }
};

/// Takes the first of the capacities that holds the window.
template <int Capacity, int... Larger>
void slide_medians(const Lines& lines, int window, const Lines& medians, Queue& queue) {
  if constexpr (sizeof...(Larger) > 0) {
    if (window > Capacity) return slide_medians<Larger...>(lines, window, medians, queue);
  }
  const SlidingMedian<Capacity> median{lines, medians, window};
  for_each_index(queue, Index{lines.sinograms} * median.runs() * lines.length, median);
}

/// A warp adds up `term(line, place)` for each line.
template <class Term>
void sum_lines(const Lines& lines, Range places, Term term, float* sums, Queue& queue) {
  for_each_index(queue, lines.count() * warp, [=] __device__(Index index) {
    const float* line = lines[index / warp];
    const int lane = int(index % warp);
    float sum = 0;
#pragma unroll 4
    for (int place = int(places.begin) + lane; place < int(places.end); place += warp) sum += term(line, place);
    for (int distance = warp / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(all_lanes, sum, distance);
    if (lane == 0) sums[index / warp] = sum;
  });
}

struct Sample {
  __device__ float operator()(const float* line, int place) const { return line[place]; }
};

struct Roughness {
  int length;

  __device__ float operator()(const float* line, int place) const { return roughness_at(line, length, place); }
};

struct Placed {
  float value;
  int place;
};

struct Operations final : LineOperations, ProfileWork {
  void gather(View3<const float> projections, const int* order, const Lines& lines, Queue& queue) const override {
    launch(queue, tiles_of(lines), turn_tiles<false, const float>, projections, order, lines);
  }

  void scatter(const Lines& lines, const int* order, View3<float> projections, Queue& queue) const override {
    launch(queue, tiles_of(lines), turn_tiles<true, float>, projections, order, lines);
  }

  std::unique_ptr<LineSorter> make_sorter(Index most_lines, Index length, Layout& layout) const override {
    return make_line_sorter(most_lines, length, layout);
  }

  void unsort(const Lines& sorted, const int* sources, const Lines& lines, Queue& queue) const override {
    transform(
        queue, {lines.count(), 1, lines.length},
        [=] __device__(int line, int /*row*/, int rank) -> Placed {
          return {sorted[line][rank], sources[line * sorted.pitch + rank]};
        },
        [=] __device__(int line, int /*row*/, int /*rank*/, Placed sample) {
          lines[line][sample.place] = sample.value;
        });
  }

  void median_across(const Lines& lines, int window, const Lines& medians, Queue& queue) const override {
    slide_medians<21, 61, 121, widest_stripe_window>(lines, window, medians, queue);
  }

  void sum_roughness(const Lines& lines, float* sums, Queue& queue) const override {
    sum_lines(lines, {0, lines.length}, Roughness{lines.length}, sums, queue);
  }

  void sum(const Lines& lines, Range places, float* sums, Queue& queue) const override {
    sum_lines(lines, places, Sample{}, sums, queue);
  }

  void mix(const Mix* mixes, const Lines& lines, Queue& queue) const override {
    transform(
        queue, {lines.count(), 1, lines.length},
        [=] __device__(int line, int /*row*/, int place) -> float {
          const Mix mix = mixes[line];
          if (mix.first == nullptr) return 0;
          return mix.first_weight * mix.first[place] + (mix.second_weight * mix.second[place] + mix.offset);
        },
        [=] __device__(int line, int /*row*/, int place, float value) {
          if (mixes[line].first != nullptr) lines[line][place] = value;
        });
  }
};

}  // namespace

std::unique_ptr<StripeRemover> make_sorting_remover(const StripePlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<SortingRemover<Operations>>(plan, most, layout);
}

}  // namespace raymill::cuda
