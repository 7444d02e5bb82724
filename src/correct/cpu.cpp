#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "correct/kernels.hpp"
#include "correct/samples.hpp"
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

#include "correct/vectors-inl.hpp"

template <class Raw>
void convert(const Raw* __restrict from, int count, float* __restrict to) {
  constexpr int run = 64;  // A fixed count is what lets the compiler vectorise at -O2.
  for (; count >= run; count -= run, from += run, to += run) {
    for (int i = 0; i < run; ++i) to[i] = static_cast<float>(from[i]);
  }
  for (int i = 0; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

template <class Tag>
HWY_INLINE auto load_samples(Tag d, const float* from) {
  return hn::LoadU(d, from);
}

template <class Tag>
HWY_INLINE auto load_samples(Tag d, const std::uint16_t* from) {
  return hn::ConvertTo(
      d, hn::PromoteTo(hn::Rebind<std::int32_t, Tag>(), hn::LoadU(hn::Rebind<std::uint16_t, Tag>(), from)));
}

/// `transmission_at` for `count` columns from `first`. The rarer types are converted first.
template <class Raw>
void normalise(const RawRow<Raw> row, int first, int count, float* values) {
  const auto* samples = [&]() HWY_ATTR {
    if constexpr (std::is_same_v<Raw, float> || std::is_same_v<Raw, std::uint16_t>) {
      return row.samples + first;
    } else {
      convert(row.samples + first, count, values);
      return values;
    }
  }();
  for_each_vector(count, [&](auto d, Index i) HWY_ATTR {
    const auto table = [&](const float* from, float level)
                           HWY_ATTR { return from != nullptr ? hn::LoadU(d, from + first + i) : hn::Set(d, level); };
    const auto signal = load_samples(d, samples + i) - table(row.flats.dark, row.rules.dark_level);
    auto full = table(row.flats.response, row.rules.response_level);
    if (row.flats.later_response != nullptr) {
      full = hn::MulAdd(hn::Set(d, row.flats.later_share), table(row.flats.later_response, 0) - full, full);
    }
    const auto least = hn::Set(d, row.rules.least_signal);
    hn::StoreU(hn::IfThenElse(signal < least, least, signal) / full, d, values + i);
  });
}

/// The rest of `corrected_at`, with NaN for every fault. Says whether there was none. It is a loop of its own
/// because one chain of a division and a logarithm is too long for the processor to overlap with the next.
bool correct_values(const SampleRules rules, bool as_transmission, int count, float* values) {
  bool all_good = true;
  for_each_vector(count, [&](auto d, Index i) HWY_ATTR {
    auto value = hn::LoadU(d, values + i);
    auto good = hn::Abs(value) < hn::Set(d, largest_sample);
    if (rules.take_logarithm) {
      value = hn::Min(hn::Max(value, hn::Set(d, rules.clip_low)), hn::Set(d, rules.clip_high));
      good = hn::And(good, value > hn::Zero(d));
      if (!as_transmission) value = hn::Neg(hn::Log(d, value));
    }
    hn::StoreU(hn::IfThenElse(good, value, hn::Set(d, NAN)), d, values + i);
    all_good &= hn::AllTrue(d, good);
  });
  return all_good;
}

void apply_polynomial(const Polynomial polynomial, int count, float* values) {
  for_each_vector(count, [&](auto d, Index i) HWY_ATTR {
    const auto value = hn::LoadU(d, values + i);
    const auto most = hn::Set(d, largest_sample);
    auto sum = hn::Set(d, polynomial.coefficients[polynomial.terms - 1]);
    for (int term = polynomial.terms - 2; term >= 0; --term) {
      sum = hn::Min(hn::Max(hn::MulAdd(sum, value, hn::Set(d, polynomial.coefficients[term])), hn::Neg(most)), most);
    }
    hn::StoreU(sum, d, values + i);
  });
}

/// One thread's share of the work.
struct Share {
  const ConstArray& raw;
  const CorrectionTables& tables;
  RepairCounts counts{};

  template <class Raw>
  void correct_as(const RawRow<Raw>& row, bool counted, int first, int count, float* values) {
    normalise(row, first, count, values);
    if (correct_values(row.rules, tables.as_transmission, count, values)) return;
    for (int i = 0; i < count; ++i) {
      if (is_good(values[i])) continue;
      const Repair repaired = repair(row, first + i);
      values[i] = stand_in(repaired, tables.as_transmission);
      if (counted) ++(repaired.clipped ? counts.clipped : counts.repaired);
    }
  }

  void correct(Index view, Index row, const Range& columns, float* values) {
    with_type(raw.type, [&]<class Raw>(Raw /*type*/) {
      correct_as(tables.row_of(view_as<const Raw>(raw), view, row), tables.counts_row(row), int(columns.begin),
                 int(columns.size()), values);
    });
    if (tables.polynomial.terms > 0) apply_polynomial(tables.polynomial, int(columns.size()), values);
  }

  void correct_and_bin(Index view, Index row, std::span<float> binned) {
    constexpr Index run = 2048;
    const auto [bin_width, bin_height] = tables.binning;
    const float share = 1 / float(bin_width * bin_height);
    std::ranges::fill(binned, 0.0F);
    for (Index first = 0; first < std::ssize(binned) * bin_width; first += run) {
      const Range columns{first, std::min(first + run, std::ssize(binned) * bin_width)};
      HWY_ALIGN std::array<float, run> sums;
      HWY_ALIGN std::array<float, run> values;
      correct(view, row * bin_height, columns, sums.data());
      for (Index y = 1; y < bin_height; ++y) {
        correct(view, row * bin_height + y, columns, values.data());
        for_each_vector(int(columns.size()), [&](auto d, Index i) HWY_ATTR {
          hn::StoreU(hn::LoadU(d, &sums[i]) + hn::LoadU(d, &values[i]), d, &sums[i]);
        });
      }
      for (Index bin = first / bin_width, x = first; x < columns.end; ++bin) {
        float sum = 0;
        for (const Index end = std::min(columns.end, (bin + 1) * bin_width); x < end; ++x) sum += sums[x - first];
        binned[bin] += share * sum;
      }
    }
  }
};

/// `rows` are those of `corrected`, counted through all the views.
RepairCounts correct_rows(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Range rows) {
  Share share{raw, tables};
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Index view = i / corrected.rows;
    const Index row = i % corrected.rows;
    if (tables.binning.rows * tables.binning.columns > 1) {
      share.correct_and_bin(view, row, {corrected.row(view, row), std::size_t(corrected.columns)});
    } else {
      share.correct(view, row, {0, corrected.columns}, corrected.row(view, row));
    }
  }
  return share.counts;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(correct_rows);

void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Queue& /*queue*/) {
  for_each_run_of_rows({corrected.frames, corrected.rows, raw.shape[2] * tables.binning.rows}, [&](Range rows) {
    const RepairCounts counts = HWY_DYNAMIC_DISPATCH(correct_rows)(raw, tables, corrected, rows);
    std::atomic_ref(tables.counts->repaired) += counts.repaired;
    std::atomic_ref(tables.counts->clipped) += counts.clipped;
  });
}

}  // namespace raymill::cpu
#endif
