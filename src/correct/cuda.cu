#include "correct/kernels.hpp"
#include "device/cuda/launch.cuh"

namespace raymill::cuda {
namespace {

/// Kept out of line: bad samples are rare, and their search would crowd the registers of the good ones.
template <class Raw>
__device__ __noinline__ float repair_and_count(RawRow<Raw> row, int column, bool as_transmission,
                                               RepairCounts* counts) {
  const Repair repaired = repair(row, column);
  if (counts != nullptr) atomicAdd(repaired.clipped ? &counts->clipped : &counts->repaired, 1);
  return stand_in(repaired, as_transmission);
}

template <class Raw>
__device__ float finished(float value, const View3<const Raw>& raw, const CorrectionTables& tables, int view, int row,
                          int column) {
  if (!is_good(value)) {
    value = repair_and_count(tables.row_of(raw, view, row), column, tables.as_transmission,
                             tables.counts_row(row) ? tables.counts : nullptr);
  }
  return evaluate(tables.polynomial, value);
}

constexpr int bin_threads = 128;

/// A thread makes one binned pixel. Its neighbours' samples share its cache lines, so memory is still read once.
template <class Raw>
__global__ __launch_bounds__(bin_threads) void correct_and_bin(View3<const Raw> raw, CorrectionTables tables,
                                                               View3<float> binned) {
  // Views run fastest, so that blocks that run together share their flats and darks in the cache.
  const int view = int(blockIdx.x % unsigned(binned.frames));
  const int row = int(blockIdx.x / unsigned(binned.frames));
  const int column = int(blockIdx.y * bin_threads + threadIdx.x);
  if (column >= binned.columns) return;
  const int height = int(tables.binning.rows);
  const int width = int(tables.binning.columns);
  float total = 0;
  for (int y = row * height; y < (row + 1) * height; ++y) {
    const RawRow<Raw> samples = tables.row_of(raw, view, y);
    float sum = 0;
    for (int x = column * width; x < (column + 1) * width; ++x) {
      sum += finished(corrected_at(samples, x, false), raw, tables, view, y, x);
    }
    total += sum;
  }
  binned(view, row, column) = total / float(height * width);
}

constexpr int pixel_threads = 128;
constexpr int views_per_thread = 16;

/// With one series of flats, a thread takes one pixel through several views, and holds its flat and dark as levels.
template <class Raw>
__global__ __launch_bounds__(pixel_threads) void correct_pixels(View3<const Raw> raw, CorrectionTables tables,
                                                                unsigned blocks_per_row, View3<float> corrected) {
  const int row = int(blockIdx.x / blocks_per_row);
  const int column = int(blockIdx.x % blocks_per_row * pixel_threads + threadIdx.x);
  if (column >= corrected.columns) return;
  const int first = int(blockIdx.y) * views_per_thread;
  const int count = int(corrected.frames) - first;
  const RawRow<Raw> whole = tables.row_of(raw, first, row);
  SampleRules rules = whole.rules;
  if (whole.flats.dark != nullptr) rules.dark_level = whole.flats.dark[column];
  if (whole.flats.response != nullptr) rules.response_level = whole.flats.response[column];
  Raw samples[views_per_thread];
  const Raw* from = whole.samples + column;
#pragma unroll
  for (int i = 0; i < views_per_thread; ++i, from += raw.frame_stride) samples[i] = i < count ? *from : Raw{};
  float* to = &corrected(first, row, column);
  unsigned unfinished = 0;
#pragma unroll
  for (int i = 0; i < views_per_thread; ++i, to += corrected.frame_stride) {
    const float value = corrected_at(RawRow<Raw>{&samples[i], {}, 1, rules}, 0, tables.as_transmission);
    if (i < count) *to = value;
    if (!is_good(value)) unfinished |= 1U << i;
  }
  for (int i = 0; i < count && unfinished >> i != 0; ++i) {
    if ((unfinished >> i & 1U) == 0) continue;
    float& value = corrected(first + i, row, column);
    value = finished(value, raw, tables, first + i, row, column);
  }
}

/// Line integrals need only be checked, which is twice as quick as the general formula.
bool keeps_samples(const CorrectionTables& tables) {
  const SampleRules& rules = tables.rules;
  return tables.dark == nullptr && tables.response == nullptr && !rules.take_logarithm && rules.dark_level == 0 &&
         rules.response_level == 1 && rules.least_signal == -INFINITY;
}

template <class Raw>
void correct_as(View3<const Raw> raw, const CorrectionTables& tables, View3<float> corrected, Queue& queue) {
  const Shape shape{corrected.frames, corrected.rows, corrected.columns};
  if (count_of(shape) == 0) return;
  if (tables.binning.rows * tables.binning.columns > 1) {
    launch(queue, {dim3(shape[0] * shape[1], ceil_div(shape[2], bin_threads)), dim3(bin_threads)}, correct_and_bin<Raw>,
           raw, tables, corrected);
    return;
  }
  const auto store = [=] __device__(int view, int row, int column, float value) {
    corrected(view, row, column) = finished(value, raw, tables, view, row, column);
  };
  if constexpr (std::is_same_v<Raw, float>) {
    if (keeps_samples(tables)) return transform(queue, shape, raw, store);
  }
  if (tables.blends == nullptr && tables.polynomial.terms == 0) {
    const auto blocks_per_row = unsigned(ceil_div(shape[2], pixel_threads));
    launch(queue, {dim3(shape[1] * blocks_per_row, ceil_div(shape[0], views_per_thread)), dim3(pixel_threads)},
           correct_pixels<Raw>, raw, tables, blocks_per_row, corrected);
    return;
  }
  transform(
      queue, shape,
      [=] __device__(int view, int row, int column) -> float {
        return corrected_at(tables.row_of(raw, view, row), column, tables.as_transmission);
      },
      store);
}

}  // namespace

void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Queue& queue) {
  with_type(raw.type, [&]<class Raw>(Raw) { correct_as(view_as<const Raw>(raw), tables, corrected, queue); });
}

}  // namespace raymill::cuda
