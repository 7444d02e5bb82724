#include <array>

#include "correct/stripes/by_modes.hpp"
#include "correct/stripes/cpu/backend.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "correct/stripes/cpu/modes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

#include "correct/vectors-inl.hpp"

/// Calls `visit(count, first)` for groups of views that stay in registers while every mode passes.
template <class Visitor>
HWY_INLINE void for_each_group(Index views, const Visitor& visit) {
  constexpr Index group = 8;
  Index view = 0;
  for (; view + group <= views; view += group) visit(std::integral_constant<Index, group>(), view);
  for (; view < views; ++view) visit(std::integral_constant<Index, 1>(), view);
}

HWY_FLATTEN void measure_columns(View3<const float> projections, const Modes modes, Index row, Range columns) {
  const Index count = modes.amounts.rows;
  for (Index mode = 0; mode < count; ++mode) std::fill_n(&modes.amounts(row, mode, columns.begin), columns.size(), 0);
  for_each_group(projections.frames, [&](auto group, Index view) HWY_ATTR {
    for_each_vector(columns.size(), [&](auto d, Index i) HWY_ATTR {
      std::array<hn::Vec<decltype(d)>, decltype(group)::value> samples;
      RM_UNROLL
      for (Index v = 0; v < decltype(group)::value; ++v)
        samples[v] = hn::LoadU(d, &projections(view + v, row, columns.begin + i));
      if (modes.of_logarithms) {
        RM_UNROLL
        for (auto& sample : samples) sample = hn::Neg(hn::Log(d, hn::Max(sample, hn::Set(d, least_transmission))));
      }
      for (Index mode = 0; mode < count; ++mode) {
        auto sum = hn::Zero(d);
        RM_UNROLL
        for (Index v = 0; v < decltype(group)::value; ++v) {
          sum = hn::MulAdd(hn::Set(d, modes.basis[(view + v) * count + mode]), samples[v], sum);
        }
        float* amount = &modes.amounts(row, mode, columns.begin + i);
        hn::StoreU(hn::LoadU(d, amount) + sum, d, amount);
      }
    });
  });
}

HWY_FLATTEN void add_to_columns(const Modes modes, View3<float> projections, Index row, Range columns) {
  const Index count = modes.amounts.rows;
  for_each_group(projections.frames, [&](auto group, Index view) HWY_ATTR {
    constexpr Index views = decltype(group)::value;
    for_each_vector(columns.size(), [&](auto d, Index i) HWY_ATTR {
      std::array<hn::Vec<decltype(d)>, views> sums;
      RM_UNROLL
      for (Index v = 0; v < views; ++v) sums[v] = hn::Zero(d);
      for (Index mode = 0; mode < count; ++mode) {
        const auto amount = hn::LoadU(d, &modes.amounts(row, mode, columns.begin + i));
        RM_UNROLL
        for (Index v = 0; v < views; ++v) {
          sums[v] = hn::MulAdd(hn::Set(d, modes.basis[(view + v) * count + mode]), amount, sums[v]);
        }
      }
      RM_UNROLL
      for (Index v = 0; v < views; ++v) {
        float* place = &projections(view + v, row, columns.begin + i);
        const auto sample = hn::LoadU(d, place);
        hn::StoreU(
            modes.of_logarithms ? sample * transmission_of(d, sums[v], Domain::line_integrals) : sample + sums[v], d,
            place);
      }
    });
  });
}

void scale_row(const float* gains, Index count, float* values) {
  for_each_vector(count, [&](auto d, Index i) HWY_ATTR {
    hn::StoreU(hn::LoadU(d, values + i) * hn::LoadU(d, gains + i), d, values + i);
  });
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(measure_columns);
HWY_EXPORT(add_to_columns);
HWY_EXPORT(scale_row);

namespace {

/// Runs of columns are long enough to stream from memory, and short enough for their modes to stay in the cache.
void for_each_run(Index rows, Index columns, const std::function<void(Index row, Range columns)>& work) {
  constexpr Index run = 1024;
  const Index runs = ceil_div(columns, run);
  for_each_item(rows * runs, [&](Index item) {
    work(item / runs, {item % runs * run, std::min(columns, (item % runs + 1) * run)});
  });
}

struct Operations final : ModeOperations, ProfileWork {
  void measure(View3<const float> projections, const Modes& modes, Queue& /*queue*/) const override {
    for_each_run(projections.rows, projections.columns, [&](Index row, Range columns) {
      HWY_DYNAMIC_DISPATCH(measure_columns)(projections, modes, row, columns);
    });
  }

  void add(const Modes& modes, View3<float> projections, Queue& /*queue*/) const override {
    for_each_run(projections.rows, projections.columns, [&](Index row, Range columns) {
      HWY_DYNAMIC_DISPATCH(add_to_columns)(modes, projections, row, columns);
    });
  }

  void scale(const float* gains, View3<float> projections, Queue& /*queue*/) const override {
    for_each_run_of_rows({projections.frames, projections.rows, projections.columns}, [&](Range rows) {
      for (Index i = rows.begin; i < rows.end; ++i) {
        const Index row = i % projections.rows;
        float* values = projections.row(i / projections.rows, row);
        HWY_DYNAMIC_DISPATCH(scale_row)(gains + row * projections.columns, projections.columns, values);
      }
    });
  }
};

}  // namespace

std::unique_ptr<StripeRemover> make_mode_remover(const StripePlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<ModeRemover<Operations>>(plan, most, layout);
}

}  // namespace raymill::cpu
#endif
