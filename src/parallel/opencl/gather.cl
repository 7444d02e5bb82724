// A work-item sums one 4 x 4 tile of the grid, for SLICES slices, from the samples near it. It shares nothing with the
// others, so any width of warp suits it, and a slice has the same bits at any depth. Neighbouring work-items take the
// same tile of other slices: they stay in step, and their loads join up.
//
// Near the middle of the grid, SHARERS work-items take a tile's rays in turn, and `add_shares` adds their sums.

#define TILE 4
#define TILE_MIDDLE 1.5F

typedef struct __attribute__((aligned(8 * SLICES))) {
  float2 of[SLICES];
} Samples;

typedef struct {
  Gridding gridding;
  __global const Ray* rays;
  __global const int* first_in_bucket;
  __global const float8* weights;  ///< At the middle of the table.
  float steps_per_cell;
  __global const Samples* polar;  ///< From this work-item's slices on.
  int items_per_tile;
} Sources;

/// The weights come from a table, since OpenCL's quick `exp` has no stated accuracy, and every slice needs them anew.
RM_FN float4 spread_over_tile(const Sources* from, float offset, float reach) {
  const float place = clamp(offset, -reach, reach) * from->steps_per_cell;
  const float step = floor(place);
  const float8 entry = from->weights[(int)step];
  return entry.lo + entry.hi * (place - step);
}

/// Adds every `sharers`th ray near the tile whose middle is (x, y), from ray `share` on.
RM_FN void add_rays(const Sources* from, float x, float y, int share, int sharers, float8 sums[SLICES][TILE]) {
  const Gridding gridding = from->gridding;
  const float reach = gridding.half_width + TILE_MIDDLE;
  const RaySpan near = rays_near(gridding, x, y, reach, from->first_in_bucket);
  for (int i = near.first + share; i < near.first + near.count; i += sharers) {
    const Ray ray = from->rays[i < gridding.rays ? i : i - gridding.rays];
    const SampleSpan span = samples_near(gridding, ray, x, y, reach);
    __global const Samples* view = from->polar + (Index)ray.view * gridding.samples * from->items_per_tile;
    if (span.first > span.last) continue;
    Samples next = view[abs(span.first) * from->items_per_tile];
#pragma unroll 1
    for (int k = span.first; k <= span.last; ++k) {
      const Samples samples = next;  // The next then travels while this is added.
      next = view[abs(min(k + 1, span.last)) * from->items_per_tile];
      const float4 along_x = spread_over_tile(from, offset_of(k, ray.x, ray.x_rest, x), reach);
      const float8 along_y = spread_over_tile(from, offset_of(k, ray.y, ray.y_rest, y), reach).s00112233;
#pragma unroll
      for (int slice = 0; slice < SLICES; ++slice) {
        const float2 value = (float2)(samples.of[slice].x, k < 0 ? -samples.of[slice].y : samples.of[slice].y);
        sums[slice][0] += (value * along_x.x).s01010101 * along_y;
        sums[slice][1] += (value * along_x.y).s01010101 * along_y;
        sums[slice][2] += (value * along_x.z).s01010101 * along_y;
        sums[slice][3] += (value * along_x.w).s01010101 * along_y;
      }
    }
  }
}

/// `shares` is (slice, x and share, y + crowded). Its tiles come first and x grows slowest, so the longest start first.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gather_tiles(
    Gridding gridding, RM_POINTER(const Ray, rays), RM_POINTER(const int, first_in_bucket),
    RM_POINTER(const float8, weights), float steps_per_cell, RM_POINTER(const Samples, polar), int items_per_tile,
    RM_VIEW(float2, shares), RM_VIEW(float2, cells)) {
  RM_OPEN(const Ray, rays);
  RM_OPEN(const int, first_in_bucket);
  RM_OPEN(const float8, weights);
  RM_OPEN(const Samples, polar);
  RM_OPEN(float2, shares);
  RM_OPEN(float2, cells);
  const int item = get_global_id(0) & (items_per_tile - 1);
  const int piece = get_global_id(0) >> (31 - clz(items_per_tile));
  const int crowded = shares_extent.columns / 2;
  const int shared_pieces = shares_extent.rows * shares_extent.columns / (TILE * TILE);
  const bool is_shared = piece < shared_pieces;
  const int share = is_shared ? piece % SHARERS : 0;
  const int tile = is_shared ? piece / SHARERS : piece - shared_pieces;
  const int edge = is_shared ? crowded : gridding.grid / 2;
  const int x0 = tile / (2 * edge / TILE) * TILE;
  const int y0 = tile % (2 * edge / TILE) * TILE - edge;
  if (x0 > edge || (!is_shared && x0 < crowded && y0 >= -crowded && y0 < crowded)) return;

  // The grid is periodic, so a tile at its edge also lies just beyond the opposite one.
  const int middle = (gridding.half_width + TILE_MIDDLE) * steps_per_cell;
  const Sources from = {gridding, rays, first_in_bucket, weights + middle, steps_per_cell, polar + item, items_per_tile};
  float8 sums[SLICES][TILE] = {0};
  const float period = gridding.grid;
#pragma unroll 1
  for (int image = 0; image < 3; ++image) {
    const float x = x0 + TILE_MIDDLE - (image == 1 ? period : 0);
    const float y = y0 + TILE_MIDDLE - (image == 2 ? copysign(period, (float)y0) : 0);
    add_rays(&from, x, y, share, is_shared ? SHARERS : 1, sums);
  }

#pragma unroll
  for (int i = 0; i < SLICES * TILE; ++i) {
    const int slice = item * SLICES + i / TILE;
    const int x = x0 + i % TILE;
    __global float2* to = is_shared ? RM_ROW(shares, slice, x * SHARERS + share) + y0 + crowded
                                    : RM_ROW(cells, slice, x) + (y0 < 0 ? y0 + gridding.grid : y0);
    if (slice < cells_extent.frames) *(__global float8*)to = sums[i / TILE][i % TILE];
  }
}

/// `crowd` is the grid with only as many rows and columns as are shared. Its rows' stride is the grid's period.
__kernel void add_shares(RM_VIEW(const float2, shares), RM_VIEW(float2, crowd)) {
  RM_OPEN(const float2, shares);
  RM_OPEN(float2, crowd);
  RM_THIS_ROW(slice, x, crowd);
  RM_FOR_COLUMNS(y, crowd) {
    // The views may all but cancel here, so what each addition rounds away is kept (Knuth's two-sum).
    float2 sum = 0;
    float2 lost = 0;
    for (int share = 0; share < SHARERS; ++share) {
      const float2 term = RM_ROW(shares, slice, x * SHARERS + share)[y];
      const float2 total = sum + term;
      const float2 added = total - sum;
      lost += (sum - (total - added)) + (term - added);
      sum = total;
    }
    RM_ROW(crowd, slice, x)[cell_of(y, crowd_extent.columns, crowd_extent.row_stride)] = sum + lost;
  }
}
