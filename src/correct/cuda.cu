#include "correct/kernels.hpp"
#include "device/cuda/launch.cuh"

namespace raymill::cuda {
namespace {

/// Kept out of line: bad samples are rare, and their search would crowd the registers of the good ones.
template <class Raw>
__device__ __noinline__ float repair_and_count(RawRow<Raw> row, int column, RepairCounts* counts) {
  const Repair repaired = repair(row, column);
  if (repaired.clipped) {
    atomicAdd(&counts->clipped, 1);
  } else {
    atomicAdd(&counts->repaired, 1);
  }
  return repaired.value;
}

template <class Raw>
void correct_as(View3<const Raw> raw, const CorrectionTables& tables, View3<float> line_integrals, Queue& queue) {
  transform(
      queue, {raw.frames, raw.rows, raw.columns},
      [=] __device__(int view, int row, int column) -> float {
        return tables.row_of(raw, view, row).line_integral(column);
      },
      [=] __device__(int view, int row, int column, float value) {
        line_integrals(view, row, column) =
            is_good(value) ? value : repair_and_count(tables.row_of(raw, view, row), column, tables.counts);
      });
}

}  // namespace

void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> line_integrals, Queue& queue) {
  with_type(raw.type, [&]<class Raw>(Raw) { correct_as(view_as<const Raw>(raw), tables, line_integrals, queue); });
}

}  // namespace raymill::cuda
