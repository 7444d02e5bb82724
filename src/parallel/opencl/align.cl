__kernel void align(RM_VIEW(const float, input), RM_VIEW(float, output), int first_row,
                    RM_POINTER(const ViewShift, views), RM_POINTER(const RowShift, tilts), Blend blend) {
  RM_OPEN(const float, input);
  RM_OPEN(float, output);
  RM_OPEN(const ViewShift, views);
  RM_OPEN(const RowShift, tilts);
  RM_THIS_ROW(view, row, output);
  const ViewShift shift = views[view];
  const int upper = first_row + row + shift.rows;
  const RowPair pair = {RM_ROW(input, view, within_edges(upper, input_extent.rows)),
                        RM_ROW(input, view, within_edges(upper + 1, input_extent.rows)), input_extent.columns};
  RM_FOR_COLUMNS(column, output) {
    RM_ROW(output, view, row)[column] = aligned_at(pair, shift, tilts ? tilts + row : tilts, blend, column);
  }
}
