// Helpers for the CPU kernels. It is included once for each instruction set, inside that set's namespace.

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);

/// Calls `visit(tag, i)` for whole vectors and then for single values.
template <class Visitor>
HWY_INLINE void for_each_vector(Index count, const Visitor& visit) {
  Index i = 0;
  for (; i + width <= count; i += width) visit(wide, i);
  for (; i < count; ++i) visit(hn::CappedTag<float, 1>(), i);
}

template <class Tag, class Vector>
HWY_INLINE Vector transmission_of(Tag d, Vector samples, Domain domain) {
  if (domain == Domain::transmission) return samples;
  return hn::Exp(d, hn::Neg(hn::Max(samples, hn::Set(d, least_line_integral))));
}
