// Back-projection from local memory, in float32. A group owns SIDE x SIDE x DEPTH voxels, and copies the window of each
// view that they see. A work-item owns DEPTH slices, along which only the row changes if the detector is UPRIGHT.
//
// A cell holds the mean of a pixel and the one below it, and their difference. Positions are counted from the middles
// of cells, so rounding to the nearest finds one.

#define ITEMS (SIDE * SIDE)
#define LEFT (-1)  // The columns of a window that is left to the general kernel. Only a job that LEAVES has any.

typedef struct {
  float4 column, row, w;  ///< As in `LocalView`, less half a pixel.
  int2 first;             ///< The window's corner in the store.
  int origin;             ///< The cell at position zero.
  short columns, rows;    ///< No rows if the block casts no shadow on the store, or the view is LEFT.
} Window;

RM_FN float at(float4 row, float y, float x) { return row.y * y + (row.z * x + row.w); }

RM_FN Window window_of(LocalView view, Staging staging, int2 stored) {
  float2 low = INFINITY;
  float2 high = -INFINITY;
  float nearest = INFINITY;
  for (int corner = 0; corner < 8; ++corner) {
    const float4 offset = (float4)((corner & 1) * (DEPTH - 1) - DEPTH / 2, (corner >> 1 & 1) * (SIDE - 1) - SIDE / 2,
                                   (corner >> 2) * (SIDE - 1) - SIDE / 2, 1);
    const float2 position = (float2)(dot(view.column, offset), dot(view.row, offset)) * inverse(dot(view.w, offset));
    low = fmin(low, position);
    high = fmax(high, position);
    nearest = fmin(nearest, dot(view.w, offset));
  }
  const int2 from = convert_int2(floor(clamp(low - MARGIN, -1e7F, 1e7F)));
  const int2 size = convert_int2(floor(clamp(high + MARGIN, -1e7F, 1e7F))) - from + (int2)(2, 1);
  const int2 first = view.origin + from;
  const bool seen = first.x + size.x > 0 && first.y + size.y > 0 && first.x < stored.x && first.y < stored.y;
  const bool fits = !LEAVES || (nearest >= least_staged_w && size.x <= staging.pitch && size.y <= staging.rows);
  const bool left = !fits && (seen || nearest < 10 * least_w);
  const Window window = {view.column - 0.5F * view.w,
                         view.row - 0.5F * view.w,
                         view.w,
                         first,
                         seen && fits ? -from.y * staging.pitch - from.x : 0,
                         left ? LEFT : min(size.x, staging.pitch),
                         seen && fits ? min(size.y, staging.rows) : 0};
  return window;
}

/// A work-item copies RUN cells down a column, so that it reads most pixels once and has many reads in flight.
RM_FN void stage(__local const Window* window, __global const float* pixels, int2 stored, int pitch,
                 __local float2* cells) {
  const int columns = window->columns;
  const int rows = window->rows;
  const int2 first = window->first;
  const float per_column = inverse(columns);
  for (int i = get_local_id(0); i < columns * ((rows + RUN - 1) / RUN); i += ITEMS) {
    const int run = (i + 0.5F) * per_column;
    const int column = i - run * columns;
    __global const float* from = pixels + clamp(first.x + column, 0, stored.x - 1);
    float values[RUN + 1];
#pragma unroll
    for (int k = 0; k <= RUN; ++k) values[k] = from[clamp(first.y + run * RUN + k, 0, stored.y - 1) * stored.x];
#pragma unroll
    for (int k = 0; k < RUN; ++k) {
      cells[(run * RUN + k) * pitch + column] = (float2)(0.5F * (values[k] + values[k + 1]), values[k + 1] - values[k]);
    }
  }
}

typedef struct {
  uint whole;      ///< Plus `as_uint(SHIFT)`.
  float fraction;  ///< From -0.5 to 0.5.
} Split;

#define SHIFT 0x1.8p23F

/// The addition leaves the whole part in the low bits, and is quicker than a conversion.
RM_FN Split split(float position) {
  const float shifted = position + SHIFT;
  const Split parts = {as_uint(shifted), position - (shifted - SHIFT)};
  return parts;
}

/// The left and right columns of the cell at a byte offset, interpolated between their rows.
RM_FN float2 between_rows(__local const float2* cells, uint offset, float fraction) {
  __local const float2* cell = (__local const float2*)((__local const char*)cells + offset);
  const float2 left = cell[0];
  const float2 right = cell[1];
  return (float2)(left.x + fraction * left.y, right.x + fraction * right.y);
}

RM_FN void add_view(__local const Window* window, __local const float2* cells, int slot, int pitch, float y, float x,
                    float* sums) {
  const uint cell_bytes = sizeof(float2);
  const uint row_bytes = pitch * cell_bytes;
  // Unsigned, since it wraps round until the whole parts are added.
  const uint origin = (slot + window->origin) * cell_bytes - as_uint(SHIFT) * (row_bytes + cell_bytes);
  const float3 middle = (float3)(at(window->column, y, x), at(window->row, y, x), at(window->w, y, x));
  const float3 per_slice = (float3)(window->column.x, window->row.x, window->w.x);
#if UPRIGHT
  const float nearness = inverse(middle.z);
  const Split column = split(middle.x * nearness);
  const float2 weights = nearness * nearness * (float2)(0.5F - column.fraction, 0.5F + column.fraction);
  const uint top = origin + column.whole * cell_bytes;
  const float middle_row = middle.y * nearness;
  const float rows_per_slice = per_slice.y * nearness;
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) {
    const Split row = split(middle_row + (i - DEPTH / 2) * rows_per_slice);
    const float2 both = between_rows(cells, top + row.whole * row_bytes, row.fraction);
    sums[i] = weights.x * both.x + (weights.y * both.y + sums[i]);
  }
#else
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) {
    const float3 scaled = middle + (float)(i - DEPTH / 2) * per_slice;
    const float nearness = inverse(scaled.z);
    const Split column = split(scaled.x * nearness);
    const Split row = split(scaled.y * nearness);
    const float2 both = between_rows(cells, origin + column.whole * cell_bytes + row.whole * row_bytes, row.fraction);
    sums[i] += (both.x + (0.5F + column.fraction) * (both.y - both.x)) * (nearness * nearness);
  }
#endif
}

/// The store has no gaps, and `staging.rows` is a multiple of RUN.
__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void backproject(
    RM_VIEW(const float, store), RM_POINTER(const SplitMatrix, matrices), ConeLaunch launch, RM_VIEW(float, voxels),
    RM_POINTER(uint, left_views), Staging staging, __local Window* windows, __local float2* cells) {
  RM_OPEN(const float, store);
  RM_OPEN(const SplitMatrix, matrices);
  RM_OPEN(float, voxels);
  RM_OPEN(uint, left_views);
  const int item = get_local_id(0);
  const int views = store_extent.frames;
  const int2 stored = (int2)((int)store_extent.columns, (int)store_extent.rows);
  const int first_x = get_group_id(0) * SIDE;
  const int first_y = get_group_id(1) * SIDE;
  const int first_slice = (launch.first_layer + (int)get_group_id(2)) * DEPTH;
  for (int view = item; view < views; view += ITEMS) {
    windows[view] =
        window_of(local_view(matrices + view, launch, first_slice + DEPTH / 2, first_y + SIDE / 2, first_x + SIDE / 2),
                  staging, stored);
  }

  // Neighbouring work-items are squares of 4 x 4 voxels, whose cells are few at any angle.
  const int x = item % 4 + item / 16 % (SIDE / 4) * 4;
  const int y = item / 4 % 4 + item / (4 * SIDE) * 4;
  const int slot = staging.pitch * staging.rows;
  float sums[DEPTH] = {0};
  for (int first = 0; first < views; first += staging.views) {
    const int count = min(staging.views, views - first);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < count; ++i) {
      stage(windows + first + i, RM_ROW(store, first + i, 0), stored, staging.pitch, cells + i * slot);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < count; ++i) {
      if (windows[first + i].rows == 0) continue;
      add_view(windows + first + i, cells, i * slot, staging.pitch, y - SIDE / 2, x - SIDE / 2, sums);
    }
  }
  add_line(sums, launch, first_slice, first_y + y, first_x + x, voxels, voxels_extent);
  if (LEAVES && item < WORDS) {
    uint bits = 0;
    for (int view = 32 * item; view < min(32 * item + 32, views); ++view) {
      bits |= (uint)(windows[view].columns == LEFT) << view % 32;
    }
    left_views[left_by(launch, first_slice, first_y, first_x, voxels_extent) + item] = bits;
  }
}
