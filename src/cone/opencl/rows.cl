/// `weights` starts at these views.
__kernel void weigh(RM_VIEW(float, views), RM_POINTER(const ViewWeights, weights), int first_row, int is_short_scan,
                    int is_displaced, float overlap) {
  RM_OPEN(float, views);
  RM_OPEN(const ViewWeights, weights);
  RM_THIS_ROW(view, row, views);
  const ViewWeights of_view = weights[view];
  const float up = first_row + row;
  RM_FOR_COLUMNS(column, views) {
    float weight = cosine_weight(of_view, column, up);
    if (is_short_scan) weight *= short_scan_weight(of_view, overlap, column, up);
    if (is_displaced) weight *= displaced_weight(of_view, overlap, column, up);
    RM_ROW(views, view, row)[column] *= weight;
  }
}

/// The same row of two views, and the neighbours that the column taps reach.
typedef struct {
  __global const float *even, *odd, *taps;
  Index row_stride;
  int first, end;  ///< Counted from that row.
} Neighbours;

RM_FN float2 smoothed(Neighbours rows, int column) {
  float2 sum = 0;
  for (int row = rows.first; row < rows.end; ++row) {
    const Index at = row * rows.row_stride + column;
    sum += rows.taps[abs(row)] * (float2)(rows.even[at], rows.odd[at]);
  }
  return sum;
}

/// Smooths weighted views down the columns, and continues and pads their rows from `first_row` on.
__kernel void pack(RM_VIEW(const float, views), RM_POINTER(const float, taps), int tap_count, int first_row,
                   Extrapolation added, int repeats_edges, RM_VIEW(float2, packed)) {
  RM_OPEN(const float, views);
  RM_OPEN(const float, taps);
  RM_OPEN(float2, packed);
  RM_THIS_ROW(pair, row, packed);
  const bool has_odd = 2 * pair + 1 < views_extent.frames;
  const int columns = views_extent.columns;
  const int middle = first_row + row;
  const Neighbours rows = {
      RM_ROW(views, 2 * pair, middle), RM_ROW(views, 2 * pair + has_odd, middle),      taps, views_extent.row_stride,
      max(1 - tap_count, -middle),     min(tap_count, (int)views_extent.rows - middle)};
  RM_FOR_COLUMNS(bin, packed) {
    const int extended = column_of_bin(bin, added.left + columns + added.right, packed_extent.columns, repeats_edges);
    const int column = extended - added.left;
    float2 both = 0;
    if (column >= 0 && column < columns) {
      both = smoothed(rows, column);
    } else if (extended >= 0) {
      const Reflection reflection = reflection_of(added, column, columns);
      both = (2 * smoothed(rows, reflection.pivot) - smoothed(rows, reflection.mirror)) * reflection.fade;
    }
    RM_ROW(packed, pair, row)[bin] = (float2)(both.x, has_odd ? both.y : 0);
  }
}

/// Stores `kept` bins from `first_bin` on, of the views of `rows` from `first_view` on, inside a border of zeros.
__kernel void keep(RM_VIEW(const float2, rows), int first_view, int first_bin, int kept, int border,
                   RM_VIEW(float, store)) {
  RM_OPEN(const float2, rows);
  RM_OPEN(float, store);
  RM_THIS_ROW(frame, row, store);
  const int view = first_view + frame;
  const int period = rows_extent.columns;
  const bool has_row = row >= border && row < border + rows_extent.rows;
  RM_FOR_COLUMNS(column, store) {
    float2 both = 0;
    if (has_row && column >= border && column < border + kept) {
      both = RM_ROW(rows, view / 2, row - border)[(first_bin + period + column - border) % period];
    }
    RM_ROW(store, frame, row)[column] = view % 2 == 0 ? both.x : both.y;
  }
}
