__kernel void pack_rows(RM_VIEW(const float, views), int columns, int repeats_edges, RM_VIEW(float2, packed)) {
  RM_OPEN(const float, views);
  RM_OPEN(float2, packed);
  RM_THIS_ROW(pair, row, packed);
  const bool has_odd = 2 * pair + 1 < views_extent.frames;
  __global const float* even = RM_ROW(views, 2 * pair, row);
  __global const float* odd = RM_ROW(views, 2 * pair + has_odd, row);
#pragma unroll 4
  RM_FOR_COLUMNS(bin, packed) {
    const int column = column_of_bin(bin, columns, packed_extent.columns, repeats_edges);
    const float2 both = (float2)(even[max(column, 0)], odd[max(column, 0)]);
    RM_ROW(packed, pair, row)[bin] = column < 0 ? (float2)(0) : (float2)(both.x, has_odd ? both.y : 0);
  }
}

/// It also mirrors the spectra, so that a forward transform inverts them.
__kernel void filter_spectra(RM_VIEW(const float2, spectra), RM_POINTER(const float, response),
                             RM_VIEW(float2, filtered)) {
  RM_OPEN(const float2, spectra);
  RM_OPEN(const float, response);
  RM_OPEN(float2, filtered);
  RM_THIS_ROW(pair, row, filtered);
  const int padded = spectra_extent.columns;
  const int length = filtered_extent.columns;
#pragma unroll 4
  RM_FOR_COLUMNS(bin, filtered) {
    const int wanted = -frequency_of(bin, length);
    const int k = clamp(wanted, -padded / 2, padded / 2);
    const float gain = gain_at(abs(k), response, padded / 2, length > padded);
    const float2 value = RM_ROW(spectra, pair, row)[k < 0 ? k + padded : k];
    RM_ROW(filtered, pair, row)[bin] = k == wanted ? gain * value : (float2)(0);
  }
}
