// CODE is uchar or ushort where IS_INTEGER is 1, and otherwise half.

__kernel void narrow(RM_VIEW(const float, values), Narrowing narrowing, RM_VIEW(CODE, codes), RM_POINTER(uint, count)) {
  RM_OPEN(const float, values);
  RM_OPEN(CODE, codes);
  RM_OPEN(uint, count);
  RM_THIS_ROW(slice, y, values);
  uint clipped = 0;
  RM_FOR_COLUMNS(x, values) {
    bool was_clipped;
    const float code = code_of(RM_ROW(values, slice, y)[x], narrowing, IS_INTEGER, &was_clipped);
#if IS_INTEGER
    RM_ROW(codes, slice, y)[x] = (CODE)code;
#else
    vstore_half_rte(code, x, RM_ROW(codes, slice, y));
#endif
    clipped += was_clipped;
  }
  add_to_count(count, clipped);
}
