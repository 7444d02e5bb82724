// Two ways to sample a view with vectors. Highway includes this once for each instruction set, hence the guard.
#if defined(RAYMILL_CONE_SAMPLING) == defined(HWY_TARGET_TOGGLE)
#ifdef RAYMILL_CONE_SAMPLING
#undef RAYMILL_CONE_SAMPLING
#else
#define RAYMILL_CONE_SAMPLING
#endif

#include <hwy/highway.h>

#include <array>

#include "cone/fdk.hpp"
#include "core/view.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> wide;
inline constexpr hn::RebindToSigned<decltype(wide)> wide_int;
inline constexpr int width = HWY_LANES(float);
inline constexpr float half_run = (width - 1) / 2.0F;
using Vector = hn::Vec<decltype(wide)>;

inline constexpr hn::ScalableTag<double> precise;
inline constexpr hn::Rebind<float, decltype(precise)> narrow;
inline constexpr hn::RebindToSigned<decltype(narrow)> narrow_int;
inline constexpr int precise_width = HWY_LANES(double);
using Precise = hn::Vec<decltype(precise)>;
using Narrow = hn::Vec<decltype(narrow)>;

/// Gathering is quicker than picking from windows of more vectors than this in all.
inline constexpr int most_windowed_vectors = 2 * width;

HWY_INLINE Precise all(double value) { return hn::Set(precise, value); }

HWY_INLINE Precise clamped(Precise value, double least, double greatest) {
  return hn::Min(hn::Max(value, all(least)), all(greatest));
}

/// Linear interpolation's weight for a sample at this distance.
template <class V>
HWY_INLINE V tent(V distance) {
  const hn::DFromV<V> d;
  return hn::Max(hn::Set(d, 1) - hn::Abs(distance), hn::Zero(d));
}

template <int Vectors>
using Window = std::array<Vector, Vectors>;

/// Interpolates within a window, at places from 0 to short of its last value.
class Picks {
 public:
  HWY_INLINE explicit Picks(Vector places) {
    const auto whole = hn::Floor(places);
    fraction_ = places - whole;
    // Adding 2^23 leaves a small whole number in the low bits, sooner than a conversion that minds overflow.
    below_ = hn::BitCast(wide_int, whole + hn::Set(wide, 0x1p23F));
    above_ = below_ + hn::Set(wide_int, 1);
  }

  template <int Vectors>
  [[nodiscard]] HWY_INLINE Vector from(const Window<Vectors>& window) const {
    const auto below = pick<Vectors>(window.data(), below_);
    return hn::MulAdd(pick<Vectors>(window.data(), above_) - below, fraction_, below);
  }

  template <int Vectors>
  HWY_INLINE Vector from(const float* start) const {
    Window<Vectors> window;
    RM_UNROLL
    for (int i = 0; i < Vectors; ++i) window[i] = hn::LoadU(wide, start + i * width);
    return from<Vectors>(window);
  }

 private:
  using Indices = hn::Vec<decltype(wide_int)>;

  template <int Vectors>
  static HWY_INLINE Vector pick(const Vector* window, Indices indices) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Highway 1.0.3 lacks this shuffle.
    if constexpr (Vectors == 2) return {_mm512_permutex2var_ps(window[0].raw, indices.raw, window[1].raw)};
#endif
    if constexpr (Vectors == 1) {
      return hn::TableLookupLanes(window[0], hn::IndicesFromVec(wide, indices & hn::Set(wide_int, width - 1)));
    } else {
      constexpr int half = Vectors / 2;
      const auto later = hn::RebindMask(wide, hn::TestBit(indices, hn::Set(wide_int, half * width)));
      return hn::IfThenElse(later, pick<half>(window + half, indices), pick<half>(window, indices));
    }
  }

  Vector fraction_;
  Indices below_;
  Indices above_;
};

/// Samples a view anywhere.
class Gatherer {
 public:
  /// `view` is one of `views`, whose lines have zeros at both ends.
  HWY_INLINE Gatherer(const float* view, const View3<float>& views) : view_(view), views_(views) {}

  /// What the view adds to voxels, given its matrix times them.
  [[nodiscard]] HWY_INLINE Narrow share(Precise along_times_w, Precise across_times_w, Precise w) const {
    const auto over_w = hn::IfThenElseZero(w >= all(least_w), all(1) / w);
    const auto along = clamped(along_times_w * over_w, -1, double(views_.columns));
    const auto across = across_times_w * over_w;
    const auto place = hn::Floor(along);
    const auto line = clamped(hn::Floor(across), 0, double(std::max<Index>(views_.rows - 2, 0)));
    const auto start = hn::DemoteTo(narrow_int, hn::MulAdd(line, all(double(views_.row_stride)), place));
    const auto offsets = hn::ShiftLeft<2>(hn::PromoteTo(hn::Rebind<std::int64_t, decltype(precise)>(), start));
    const auto fraction = hn::DemoteTo(narrow, along - place);
    const auto beyond = hn::DemoteTo(narrow, across - line);
    auto sample = between(view_, offsets, fraction) * tent(beyond);
    if (views_.rows > 1) {
      sample =
          hn::MulAdd(between(view_ + views_.row_stride, offsets, fraction), tent(beyond - hn::Set(narrow, 1)), sample);
    }
    return sample * hn::DemoteTo(narrow, over_w * over_w);
  }

 private:
  /// Two neighbours come as one 64-bit value, which halves the gathering.
  template <class Offsets>
  static HWY_INLINE Narrow between(const float* line, Offsets bytes, Narrow fraction) {
    const hn::RebindToUnsigned<decltype(narrow)> bits;
    const auto pairs = hn::GatherOffset(hn::RebindToUnsigned<decltype(precise)>(),
                                        reinterpret_cast<const std::uint64_t*>(line), bytes);
    const auto below = hn::BitCast(narrow, hn::TruncateTo(bits, pairs));
    const auto above = hn::BitCast(narrow, hn::TruncateTo(bits, hn::ShiftRight<32>(pairs)));
    return hn::MulAdd(above - below, fraction, below);
  }

  const float* view_;
  View3<float> views_;
};

}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
