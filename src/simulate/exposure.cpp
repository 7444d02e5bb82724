#include "simulate/exposure.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/exposure.cpp"
#include <hwy/foreach_target.h>
// The rest of Highway must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void expose_row(const Exposure& row, float* counts) {
  const hn::CappedTag<float, exposure_padding> d;
  for (Index i = 0; i < row.length; i += hn::Lanes(d)) {
    const auto beam = hn::Mul(hn::LoadU(d, row.gains + i), hn::Set(d, row.photons));
    const auto photons = hn::Mul(beam, hn::Exp(d, hn::Neg(hn::LoadU(d, row.line_integrals + i))));
    const auto mean = hn::MulAdd(hn::LoadU(d, row.offsets + i), hn::Set(d, row.offset_scale), photons);
    const auto spread = hn::Sqrt(hn::Add(photons, hn::Set(d, read_variance)));
    hn::StoreU(hn::ZeroIfNegative(hn::MulAdd(spread, hn::LoadU(d, row.deviates + i), mean)), d, counts + i);
  }
}

}  // namespace raymill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill {

HWY_EXPORT(expose_row);

void expose(const Exposure& row, float* counts) { HWY_DYNAMIC_DISPATCH(expose_row)(row, counts); }

}  // namespace raymill
#endif
