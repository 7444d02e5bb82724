// Back-projection for any matrices and any size of voxel, through the cache. A work-item owns DEPTH slices of a voxel.

__kernel void backproject(RM_VIEW(const float, store), RM_POINTER(const SplitMatrix, matrices), ConeLaunch launch,
                          RM_VIEW(float, voxels), RM_POINTER(const uint, left_views)) {
  RM_OPEN(const float, store);
  RM_OPEN(const SplitMatrix, matrices);
  RM_OPEN(float, voxels);
  RM_OPEN(const uint, left_views);
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const int first_slice = (launch.first_layer + (int)get_global_id(2)) * DEPTH;
  if (y >= voxels_extent.rows || x >= voxels_extent.columns) return;
  const bool takes_all = launch.staged_depth == 0;
  const long left = takes_all ? 0 : left_by(launch, first_slice, y, x, voxels_extent);
  if (!takes_all) {
    uint any_left = 0;
    for (int word = 0; word < WORDS; ++word) any_left |= left_views[left + word];
    if (any_left == 0) return;
  }

  const int2 last_cell = (int2)((int)store_extent.columns - 2, (int)store_extent.rows - 2);
  float sums[DEPTH] = {0};
  for (int number = 0; number < store_extent.frames; ++number) {
    if (!takes_all && (left_views[left + number / 32] >> number % 32 & 1) == 0) continue;
    const LocalView view = local_view(matrices + number, launch, first_slice + DEPTH / 2, y, x);
    const float2 lowest = convert_float2(-view.origin);
    const float2 highest = convert_float2(last_cell - view.origin);
#pragma unroll
    for (int i = 0; i < DEPTH; ++i) {
      const float slice = i - DEPTH / 2;
      const float w = view.w.w + slice * view.w.x;
      const float nearness = w > least_w ? inverse(w) : 0;
      const float2 scaled = (float2)(view.column.w + slice * view.column.x, view.row.w + slice * view.row.x);
      const float2 position = fmin(fmax(scaled * nearness, lowest), highest);
      const float2 fraction = position - floor(position);
      const int2 cell = view.origin + convert_int2(floor(position));
      __global const float* upper = RM_ROW(store, number, cell.y) + cell.x;
      __global const float* lower = upper + store_extent.row_stride;
      const float above = upper[0] + fraction.x * (upper[1] - upper[0]);
      const float below = lower[0] + fraction.x * (lower[1] - lower[0]);
      sums[i] += (above + fraction.y * (below - above)) * (nearness * nearness);
    }
  }
  add_line(sums, launch, first_slice, y, x, voxels, voxels_extent);
}
