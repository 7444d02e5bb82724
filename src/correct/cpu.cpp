#include <atomic>

#include "correct/kernels.hpp"
#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "correct/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);

template <class Raw>
void convert(const Raw* __restrict from, int count, float* __restrict to) {
  constexpr int run = 64;  // A fixed count is what lets the compiler vectorise at -O2.
  for (; count >= run; count -= run, from += run, to += run) {
    for (int i = 0; i < run; ++i) to[i] = static_cast<float>(from[i]);
  }
  for (int i = 0; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

/// `RawRow::line_integral` in place, with NaN for every fault. Says whether there was none.
bool take_line_integrals(const RawRow<float>& row, float* values) {
  bool all_good = true;
  const auto take = [&](auto d, int i) HWY_ATTR {
    auto value = hn::LoadU(d, values + i);
    if (row.dark != nullptr) value = (value - hn::LoadU(d, row.dark + i)) * hn::LoadU(d, row.gain + i);
    auto good = hn::Abs(value) < hn::Set(d, largest_sample);
    if (row.take_logarithm) {
      good = hn::And(good, value > hn::Zero(d));
      value = hn::Neg(hn::Log(d, value));
    }
    hn::StoreU(hn::IfThenElse(good, value, hn::Set(d, NAN)), d, values + i);
    all_good &= hn::AllTrue(d, good);
  };
  int i = 0;
  for (; i + width <= row.columns; i += width) take(wide, i);
  for (; i < row.columns; ++i) take(hn::CappedTag<float, 1>(), i);
  return all_good;
}

template <class Raw>
void correct_row(const RawRow<Raw>& row, float* values, RepairCounts& counts) {
  convert(row.samples, row.columns, values);
  if (take_line_integrals({values, row.dark, row.gain, row.columns, row.take_logarithm}, values)) return;
  for (int column = 0; column < row.columns; ++column) {
    if (is_good(values[column])) continue;
    const Repair repaired = repair(row, column);
    values[column] = repaired.value;
    ++(repaired.clipped ? counts.clipped : counts.repaired);
  }
}

/// `rows` counts through all the views.
RepairCounts correct_rows(const ConstArray& raw, const CorrectionTables& tables, View3<float> line_integrals,
                          Range rows) {
  RepairCounts counts;
  with_type(raw.type, [&]<class Raw>(Raw /*type*/) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      const Index view = i / raw.shape[1];
      const Index row = i % raw.shape[1];
      correct_row(tables.row_of(view_as<const Raw>(raw), view, row), line_integrals.row(view, row), counts);
    }
  });
  return counts;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(correct_rows);

void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> line_integrals, Queue& /*queue*/) {
  for_each_run_of_rows(raw.shape, [&](Range rows) {
    const RepairCounts counts = HWY_DYNAMIC_DISPATCH(correct_rows)(raw, tables, line_integrals, rows);
    std::atomic_ref(tables.counts->repaired) += counts.repaired;
    std::atomic_ref(tables.counts->clipped) += counts.clipped;
  });
}

}  // namespace raymill::cpu
#endif
