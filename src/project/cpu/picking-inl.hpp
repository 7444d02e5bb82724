// Reads a packed line at an index in each lane. Compiled once for each instruction set.
#if defined(RAYMILL_PROJECT_PICKING) == defined(HWY_TARGET_TOGGLE)
#ifdef RAYMILL_PROJECT_PICKING
#undef RAYMILL_PROJECT_PICKING
#else
#define RAYMILL_PROJECT_PICKING
#endif

#include <hwy/highway.h>

#include "project/sweep.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::project::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

inline constexpr int lanes = HWY_LANES(float);

HWY_INLINE Floats all(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Ints all(int value) { return hn::Set(IntTag(), value); }
HWY_INLINE Floats saturated(Floats value) { return hn::Min(hn::Max(value, all(0.0F)), all(1.0F)); }

/// Highway's conversion also checks for overflow, which takes four more instructions.
HWY_INLINE Ints to_ints(Floats whole) { return hn::BitCast(IntTag(), whole + all(whole_bias)) - all(whole_bias_bits); }

/// For indices under `cells`, two shuffles do the work of a gather, in a tenth of its time.
class Nearby {
 public:
  static constexpr int cells = 2 * lanes;

  HWY_INLINE explicit Nearby(const float* line)
      : low_(hn::LoadU(FloatTag(), line)), high_(hn::LoadU(FloatTag(), line + lanes)) {}

  HWY_INLINE Floats operator[](Ints index) const {
    const auto picks = hn::IndicesFromVec(FloatTag(), index & all(lanes - 1));
    return hn::IfThenElse(hn::RebindMask(FloatTag(), index < all(lanes)), hn::TableLookupLanes(low_, picks),
                          hn::TableLookupLanes(high_, picks));
  }

 private:
  Floats low_;
  Floats high_;
};

class Anywhere {
 public:
  HWY_INLINE explicit Anywhere(const float* line) : line_(line) {}
  HWY_INLINE Floats operator[](Ints index) const { return hn::GatherIndex(FloatTag(), line_, index); }

 private:
  const float* line_;
};

}  // namespace raymill::project::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
