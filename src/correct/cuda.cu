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
