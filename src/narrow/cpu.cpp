#include <array>
#include <atomic>

#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"
#include "narrow/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "narrow/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);

template <class Code>
HWY_INLINE void store_codes(hn::Vec<decltype(wide)> kept, Code* codes) {
  if constexpr (std::is_integral_v<Code>) {
    const hn::Rebind<Code, decltype(wide)> narrow;
    hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(hn::RebindToSigned<decltype(wide)>(), kept)), narrow, codes);
  } else {
    // Highway's own conversion truncates where the processor has no instruction for it.
    std::array<float, width> values;
    hn::StoreU(kept, wide, values.data());
    for (int i = 0; i < width; ++i) codes[i] = static_cast<Code>(values[i]);
  }
}

/// `narrowed`, a vector at a time.
template <class Code>
ClipCount narrow_row(const float* values, Index count, const Narrowing narrowing, Code* codes) {
  const auto least = hn::Set(wide, narrowing.least);
  ClipCount clipped = 0;
  Index i = 0;
  for (; i + width <= count; i += width) {
    auto code = (hn::LoadU(wide, values + i) - hn::Set(wide, narrowing.offset)) * hn::Set(wide, narrowing.gain);
    if constexpr (std::is_integral_v<Code>) code = hn::Round(code);
    const auto kept = hn::Min(hn::IfThenElse(code > least, code, least), hn::Set(wide, narrowing.greatest));
    clipped += width - hn::CountTrue(wide, kept == code);
    store_codes(kept, codes + i);
  }
  for (; i < count; ++i) {
    bool was_clipped = false;
    codes[i] = narrowed<Code>(values[i], narrowing, was_clipped);
    clipped += ClipCount{was_clipped};
  }
  return clipped;
}

/// `rows` counts through all the slices.
ClipCount narrow_rows(View3<const float> values, const Narrowing& narrowing, const Array& codes, Range rows) {
  ClipCount clipped = 0;
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Index slice = i / values.rows;
    const Index row = i % values.rows;
    const auto narrow_to = [&]<class Code>(Code /*type*/) {
      return narrow_row(values.row(slice, row), values.columns, narrowing, view_as<Code>(codes).row(slice, row));
    };
    if (codes.type == DataType::float16) {
      clipped += narrow_to(Half{});
    } else {
      clipped += codes.type == DataType::uint16 ? narrow_to(std::uint16_t{}) : narrow_to(std::uint8_t{});
    }
  }
  return clipped;
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(narrow_rows);

void narrow(View3<const float> values, const Narrowing& narrowing, const Array& codes, ClipCount* clipped,
            Queue& /*queue*/) {
  for_each_run_of_rows(codes.shape, [&](Range rows) {
    std::atomic_ref(*clipped) += HWY_DYNAMIC_DISPATCH(narrow_rows)(values, narrowing, codes, rows);
  });
}

}  // namespace raymill::cpu
#endif
