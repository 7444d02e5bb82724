// What both back-projection kernels share. A float2 here is one number, the sum of a float and its rounding error.

/// A view's matrix for offsets (slice, y, x, 1) from one voxel, with positions counted from a stored pixel near its
/// shadow. They stay small, so float32 keeps them precise on any detector.
typedef struct {
  float4 column, row, w;
  int2 origin;
} LocalView;

RM_FN float2 split_index(int index) {
  const float high = index;
  return (float2)(high, (float)(index - (long)high));
}

/// sum + a b, by Knuth's exact sum. The product is an `fma` so that no compiler fuses it with the addition.
RM_FN float2 add_product(float2 sum, float2 a, float2 b) {
  const float product = fma(a.x, b.x, 0.0F);
  const float high = sum.x + product;
  const float taken = high - sum.x;
  const float lost = (sum.x - (high - taken)) + (product - taken);
  return (float2)(high, sum.y + lost + fma(a.x, b.y, fma(a.y, b.x, fma(a.x, b.x, -product))));
}

RM_FN float2 entry(__global const SplitRow* row, int axis) { return (float2)(row->high[axis], row->low[axis]); }

RM_FN float2 apply(__global const SplitRow* row, int slice, int y, int x) {
  float2 sum = add_product(entry(row, 3), entry(row, 0), split_index(slice));
  sum = add_product(sum, entry(row, 1), split_index(y));
  return add_product(sum, entry(row, 2), split_index(x));
}

RM_FN float4 local_row(__global const SplitRow* row, float2 value) {
  return (float4)(row->high[0], row->high[1], row->high[2], value.x + value.y);
}

/// `native_recip` promises no accuracy, so one of Newton's steps follows it.
RM_FN float inverse(float w) {
  const float rough = native_recip(w);
  return fma(fma(-w, rough, 1.0F), rough, rough);
}

RM_FN LocalView local_view(__global const SplitMatrix* matrix, ConeLaunch launch, int slice, int y, int x) {
  const float2 column = apply(&matrix->column, slice, y, x);
  const float2 row = apply(&matrix->row, slice, y, x);
  const float2 w = apply(&matrix->w, slice, y, x);
  LocalView view;
  view.w = local_row(&matrix->w, w);
  const float nearness = view.w.w > least_w ? inverse(view.w.w) : 0;
  const float2 origin = rint(clamp((float2)(column.x + column.y, row.x + row.y) * nearness, -4e6F, 4e6F));
  const float4 slopes = (float4)(view.w.xyz, 0.0F);
  view.column = local_row(&matrix->column, add_product(column, w, (float2)(-origin.x, 0.0F))) - origin.x * slopes;
  view.row = local_row(&matrix->row, add_product(row, w, (float2)(-origin.y, 0.0F))) - origin.y * slopes;
  view.origin = convert_int2(origin) - (int2)(launch.first_column, launch.first_row);
  return view;
}

/// Where the staging block that holds a voxel notes the views that it leaves: WORDS words, with a bit for each view.
RM_FN long left_by(ConeLaunch launch, int slice, int y, int x, Extent voxels) {
  const long layer = slice / launch.staged_depth - launch.first_slice / launch.staged_depth;
  return ((layer * ((voxels.rows + SIDE - 1) / SIDE) + y / SIDE) * ((voxels.columns + SIDE - 1) / SIDE) + x / SIDE) *
         WORDS;
}

/// Adds to DEPTH voxels from `slice` of the volume on, as far as they lie in the slab.
RM_FN void add_line(const float* sums, ConeLaunch launch, int slice, int y, int x, __global float* voxels,
                    Extent voxels_extent) {
  if (y >= voxels_extent.rows || x >= voxels_extent.columns) return;
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) {
    const int frame = slice + i - launch.first_slice;
    if (frame < 0 || frame >= voxels_extent.frames) continue;
    __global float* voxel = RM_ROW(voxels, frame, y) + x;
    *voxel = sums[i] + (launch.overwrite ? 0 : *voxel);
  }
}
