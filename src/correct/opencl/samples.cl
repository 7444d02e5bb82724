// RAW is the samples' type. Neither half nor double needs an extension here.

#if defined(RAW_IS_HALF)
typedef ushort Raw;
RM_FN float sample_at(const __global Raw* samples, int column) {
  return vload_half(column, (const __global half*)samples);
}
#elif defined(RAW_IS_DOUBLE)
typedef ulong Raw;
RM_FN float sample_at(const __global Raw* samples, int column) {
  const ulong bits = samples[column];
  const int exponent = (int)(bits >> 52) & 0x7ff;
  const ulong fraction = bits & 0xfffffffffffffUL;
  const float finite = ldexp(convert_float_rte(fraction | 1UL << 52), exponent - 1075);
  const float size = exponent == 0x7ff && fraction != 0 ? NAN : finite;
  return bits >> 63 ? -size : size;
}
#else
typedef RAW Raw;
RM_FN float sample_at(const __global Raw* samples, int column) { return samples[column]; }
#endif

#define RM_RAW_ROW const RawRow
