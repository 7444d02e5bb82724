/// Kept out of line: bad samples are rare, and their search would crowd the registers of the good ones.
__attribute__((noinline)) float repair_and_count(RawRow row, int column, int as_transmission, __global uint* counts) {
  const Repair repaired = repair(row, column);
  if (counts) add_to_count(counts + (repaired.clipped ? 2 : 0), 1);
  return stand_in(repaired, as_transmission);
}

/// A work-item makes one binned pixel at a time. `counts` is a `RepairCounts`.
__kernel void correct(RM_VIEW(const Raw, raw), RM_VIEW(float, corrected), float dark_level, float response_level,
                      float least_signal, int take_logarithm, float clip_low, float clip_high,
                      RM_POINTER(const float, dark), RM_POINTER(const float, response), Index series_stride,
                      RM_POINTER(const FlatBlend, blends), RM_POINTER(const float, coefficients), int terms, int width,
                      int height, int as_transmission, Index first_counted, Index end_counted,
                      RM_POINTER(const uchar, is_empty_row), RM_POINTER(uint, counts)) {
  RM_OPEN(const Raw, raw);
  RM_OPEN(float, corrected);
  RM_OPEN(const float, dark);
  RM_OPEN(const float, response);
  RM_OPEN(const FlatBlend, blends);
  RM_OPEN(const float, coefficients);
  RM_OPEN(const uchar, is_empty_row);
  RM_OPEN(uint, counts);
  RM_THIS_ROW(view, row, corrected);
#ifndef BINNED
  width = height = 1;
#endif
  const SampleRules rules = {dark_level, response_level, least_signal, take_logarithm, clip_low, clip_high};
  const Polynomial polynomial = {coefficients, terms};
  RM_FOR_COLUMNS(column, corrected) {
    float total = 0;
    for (int y = row * height; y < (row + 1) * height; ++y) {
      const RowFlats flats = flats_of(dark, response, series_stride, blends, view, y * raw_extent.columns);
      const RawRow samples = {RM_ROW(raw, view, y), flats, raw_extent.columns, rules};
      float sum = 0;
      for (int x = column * width; x < (column + 1) * width; ++x) {
        float value = corrected_at(samples, x, as_transmission);
        if (!is_good(value)) {
          const bool counted = y >= first_counted && y < end_counted && !(is_empty_row && is_empty_row[y]);
          value = repair_and_count(samples, x, as_transmission, counted ? counts : 0);
        }
        sum += evaluate(polynomial, value);
      }
      total += sum;
    }
    RM_ROW(corrected, view, row)[column] = total / (width * height);
  }
}
