// The 3 x 3 median of numbers or vectors. It is included where `Min` and `Max` are known, once for each instruction
// set.

template <class T>
struct Ordered {
  T low;
  T middle;
  T high;
};

template <class T>
RM_FN Ordered<T> in_order(T a, T b, T c) {
  const T low = Min(a, b);
  const T high = Max(a, b);
  return {Min(low, c), Max(low, Min(high, c)), Max(high, c)};
}

template <class T>
RM_FN T median_of(Ordered<T> a, Ordered<T> b, Ordered<T> c) {
  const T middle = in_order(a.middle, b.middle, c.middle).middle;
  return in_order(Max(Max(a.low, b.low), c.low), middle, Min(Min(a.high, b.high), c.high)).middle;
}
