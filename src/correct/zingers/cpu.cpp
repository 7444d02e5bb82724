#include <algorithm>

#include "correct/zingers/kernels.hpp"
#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "correct/zingers/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

#include "correct/vectors-inl.hpp"
#include "correct/zingers/median-inl.hpp"

// Flattened, because the compiler would otherwise pass the triples of vectors through memory.
HWY_FLATTEN void clean_row(const float* above, const float* row, const float* below, Index columns, Zingers zingers,
                           float* cleaned) {
  const auto clean = [&](auto d, Index left, Index column, Index right) HWY_ATTR {
    const auto ordered = [&](Index i) HWY_ATTR {
      return in_order(hn::LoadU(d, above + i), hn::LoadU(d, row + i), hn::LoadU(d, below + i));
    };
    const auto median = median_of(ordered(left), ordered(column), ordered(right));
    const auto value = hn::LoadU(d, row + column);
    const auto excess = transmission_of(d, value, zingers.domain) - transmission_of(d, median, zingers.domain);
    hn::StoreU(hn::IfThenElse(excess > hn::Set(d, zingers.threshold), median, value), d, cleaned + column);
  };
  for_each_vector(columns - 2, [&](auto d, Index i) HWY_ATTR { clean(d, i, i + 1, i + 2); });
  for (const Index edge : {Index{0}, columns - 1}) {
    clean(hn::CappedTag<float, 1>(), std::max<Index>(edge - 1, 0), edge, std::min(edge + 1, columns - 1));
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(clean_row);

void remove_zingers(View3<const float> frames, Index first_row, Zingers zingers, View3<float> cleaned,
                    Queue& /*queue*/) {
  for_each_run_of_rows({cleaned.frames, cleaned.rows, cleaned.columns}, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      const Index view = i / cleaned.rows;
      const Index row = i % cleaned.rows;
      const auto near = [&](Index step) {
        return frames.row(view, std::clamp<Index>(first_row + row + step, 0, frames.rows - 1));
      };
      HWY_DYNAMIC_DISPATCH(clean_row)(near(-1), near(0), near(1), frames.columns, zingers, cleaned.row(view, row));
    }
  });
}

}  // namespace raymill::cpu
#endif
