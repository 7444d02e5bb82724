// Four slices lie side by side in `kept`, which is (group of slices, view, oversampled bin), and share each position.

#define GROUP_X (GROUP < WIDEST ? GROUP : WIDEST)
#define GROUP_Y (GROUP / GROUP_X)

/// Keeps the bins of the weighted rows that the slice can reach. `views` starts at these views, as does `kept`.
__kernel void keep_rows(RM_VIEW(const float2, rows), RM_POINTER(const FixedView, views), RM_VIEW(float4, kept)) {
  RM_OPEN(const float2, rows);
  RM_OPEN(const FixedView, views);
  RM_OPEN(float4, kept);
  RM_THIS_ROW(group, view, kept);
  const int period = rows_extent.columns;
  const int4 slices = min(4 * group + (int4)(0, 1, 2, 3), (int4)((int)rows_extent.rows - 1));
  RM_FOR_COLUMNS(bin, kept) {
    const int wrapped = (views[view].first_bin + period + bin) % period;
    const float8 both = (float8)(RM_ROW(rows, view / 2, slices.x)[wrapped], RM_ROW(rows, view / 2, slices.y)[wrapped],
                                 RM_ROW(rows, view / 2, slices.z)[wrapped], RM_ROW(rows, view / 2, slices.w)[wrapped]);
    RM_ROW(kept, group, view)[bin] = views[view].weight * (view % 2 == 0 ? both.even : both.odd);
  }
}

/// Adds a range of views to ROWS pixels of a column. The range that starts at 0 overwrites them.
__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) void backproject(RM_VIEW(const float4, kept),
                                                                                     RM_POINTER(const FixedView, views),
                                                                                     int first_view, int end_view,
                                                                                     RM_VIEW(float, slices)) {
  RM_OPEN(const float4, kept);
  RM_OPEN(const FixedView, views);
  RM_OPEN(float, slices);
  const int x = get_global_id(0);
  const int first_y = get_global_id(1) * ROWS;
  const int group = get_global_id(2);
  if (x >= slices_extent.columns || first_y >= slices_extent.rows) return;

  float4 sums[ROWS] = {0};
  for (int view = first_view; view < end_view; ++view) {
    const FixedView geometry = views[view];
    __global const float4* row = RM_ROW(kept, group, view);
    Index position = geometry.origin + x * geometry.along_x + first_y * geometry.along_y;
#pragma unroll
    for (int i = 0; i < ROWS; ++i, position += geometry.along_y) {
      const int bin = position >> 32;
      const float fraction = (float)(uint)position * 0x1p-32F;
      sums[i] += row[bin] * (1 - fraction) + row[bin + 1] * fraction;
    }
  }

#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    const float values[4] = {sums[i].x, sums[i].y, sums[i].z, sums[i].w};
#pragma unroll
    for (int slice = 0; slice < 4; ++slice) {
      if (first_y + i >= slices_extent.rows || 4 * group + slice >= slices_extent.frames) continue;
      __global float* pixel = RM_ROW(slices, 4 * group + slice, first_y + i) + x;
      *pixel = values[slice] + (first_view == 0 ? 0 : *pixel);
    }
  }
}
