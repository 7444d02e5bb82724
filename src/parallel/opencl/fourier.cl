// The kernels that turn the data between FFTs, which all run along contiguous rows, and all forward.

#define IN_GROUPS __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/// Where the inverse transform's value for `pixel` lies in the forward one.
RM_FN int mirrored_cell_of(int pixel, int size, int grid) {
  const int cell = cell_of(pixel, size, grid);
  return cell == 0 ? 0 : grid - cell;
}

RM_FN float2 factor_at(ViewFactor factor, int k, float gain) {
  const float half_turns = half_turns_at(factor, k);
  return gain * factor.weight * (float2)(cospi(half_turns), sinpi(half_turns));
}

RM_FN float2 product(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

/// Parts each pair of views, filters them, and puts the slices side by side. A group takes a run of 32 frequencies for
/// up to 32 slices, or of up to 256 for fewer. `factors` starts at these views, as does `polar`.
__kernel IN_GROUPS void to_polar(RM_VIEW(const float2, spectra), RM_POINTER(const float, response),
                                 RM_POINTER(const ViewFactor, factors), int run, RM_VIEW(float2, polar)) {
  RM_OPEN(const float2, spectra);
  RM_OPEN(const float, response);
  RM_OPEN(const ViewFactor, factors);
  RM_OPEN(float2, polar);
  __local float4 turned[32 * 33];
  __local float4 both_factors[256];
  const int samples = polar_extent.rows;
  const int lanes = polar_extent.columns;
  const int pair = get_group_id(1);
  const int first_k = get_group_id(0) * run;
  const bool has_odd = 2 * pair + 1 < polar_extent.frames;
#pragma unroll 4
  for (int i = get_local_id(0); i < lanes * run; i += GROUP) {
    const int slice = i >> (31 - clz(run));
    const int k = min(first_k + (i & (run - 1)), samples - 1);
    __global const float2* row = RM_ROW(spectra, pair, min(slice, (int)spectra_extent.rows - 1));
    turned[i + slice] = parted(row[k], row[k == 0 ? 0 : 2 * samples - k]);
  }
  for (int i = get_local_id(0); i < run && first_k + i < samples; i += GROUP) {
    const float gain = 0.5F * response[first_k + i];
    both_factors[i] = (float4)(factor_at(factors[2 * pair], first_k + i, gain),
                               factor_at(factors[2 * pair + has_odd], first_k + i, gain));
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = get_local_id(0); i < lanes * min(run, samples - first_k); i += GROUP) {
    const int along = i >> (31 - clz(lanes));
    const float4 both = turned[(i & (lanes - 1)) * (run + 1) + along];
    RM_ROW(polar, 2 * pair, first_k)[i] = product(both.lo, both_factors[along].lo);
    if (has_odd) RM_ROW(polar, 2 * pair + 1, first_k)[i] = product(both.hi, both_factors[along].hi);
  }
}

/// From (slice, x frequency, y) to (slice, pair of rows, x frequency), keeping only the rows of the slice.
/// A group takes 32 frequencies of 64 rows.
__kernel IN_GROUPS void to_lines(RM_VIEW(const float2, cells), int size, RM_VIEW(float2, lines)) {
  RM_OPEN(const float2, cells);
  RM_OPEN(float2, lines);
  __local float2 turned[32][65];
  const int grid = lines_extent.columns;
  const int slice = get_group_id(2);
  const int first_k = get_group_id(0) * 32;
  const int first_y = get_group_id(1) * 64;
#pragma unroll 8
  for (int i = get_local_id(0); i < 32 * 64; i += GROUP) {
    const int y = first_y + i % 64;
    const int cell = mirrored_cell_of(min(y, size - 1), size, grid);
    const float2 value = RM_ROW(cells, slice, min(first_k + i / 64, grid / 2))[cell];
    turned[i / 64][i % 64] = y < size ? value : (float2)(0);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = get_local_id(0); i < 32 * 32; i += GROUP) {
    const int k = first_k + i % 32;
    const int pair = i / 32;
    if (2 * k > grid || first_y + 2 * pair >= size) continue;
    const float2 even = turned[i % 32][2 * pair];
    const float2 odd = turned[i % 32][2 * pair + 1];
    __global float2* line = RM_ROW(lines, slice, first_y / 2 + pair);
    line[k] = joined(even, odd, k, grid);
    if (k > 0) line[grid - k] = joined(even, odd, grid - k, grid);
  }
}

__kernel void crop_lines(RM_VIEW(const float2, lines), RM_POINTER(const float, unspread), RM_VIEW(float, slices)) {
  RM_OPEN(const float2, lines);
  RM_OPEN(const float, unspread);
  RM_OPEN(float, slices);
  RM_THIS_ROW(slice, pair, lines);
  const int size = slices_extent.columns;
  const float2 of_rows = (float2)(unspread[2 * pair], unspread[min(2 * pair + 1, size - 1)]);
#pragma unroll 4
  RM_FOR_COLUMNS(x, slices) {
    const float2 value = RM_ROW(lines, slice, pair)[mirrored_cell_of(x, size, lines_extent.columns)];
    RM_ROW(slices, slice, 2 * pair)[x] = value.x * unspread[x] * of_rows.x;
    if (2 * pair + 1 < size) RM_ROW(slices, slice, 2 * pair + 1)[x] = value.y * unspread[x] * of_rows.y;
  }
}
