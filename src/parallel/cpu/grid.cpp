#include "parallel/cpu/grid.hpp"

#include <array>

#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"
#include "parallel/fourier_formulas.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parallel/cpu/grid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr Index width = HWY_LANES(float);
constexpr Index complex_vector = 2 * width;
constexpr Index halo = HalfGrid::halo;

/// Puts `count` cells, `stride` floats apart, side by side in a complex vector. The other lanes become zero.
template <int Depth>
HWY_INLINE void load_cells(const float* cell, Index stride, Index count, float* vector) {
  const hn::CappedTag<float, Depth> d;
  RM_UNROLL
  for (Index i = 0; i < width / Depth; ++i) {
    const bool present = i == 0 || i < count;
    hn::Store(present ? hn::Load(d, cell + i * stride) : hn::Zero(d), d, vector + i * Depth);
    hn::Store(present ? hn::Load(d, cell + i * stride + Depth) : hn::Zero(d), d, vector + i * Depth + width);
  }
}

template <int Depth>
HWY_INLINE void store_cells(const float* vector, Index count, Index stride, float* cell) {
  const hn::CappedTag<float, Depth> d;
  RM_UNROLL
  for (Index i = 0; i < width / Depth; ++i) {
    if (i >= count) break;
    hn::Store(hn::Load(d, vector + i * Depth), d, cell + i * stride);
    hn::Store(hn::Load(d, vector + i * Depth + width), d, cell + i * stride + Depth);
  }
}

/// Adds a complex vector, or with `imaginary_sign` -1 its conjugate.
HWY_INLINE void add_complex(const float* from, float imaginary_sign, float* to) {
  hn::Store(hn::Load(wide, to) + hn::Load(wide, from), wide, to);
  const auto imaginary = hn::Load(wide, from + width) * hn::Set(wide, imaginary_sign);
  hn::Store(hn::Load(wide, to + width) + imaginary, wide, to + width);
}

template <int Depth>
void transform_columns(const HalfGrid grid, Range columns, Index size, const LaneFft& fft, float* line) {
  const Index half = grid.grid / 2;
  const Index stride = grid.column_stride();
  const auto frequency = [&](Index y) { return line + (y < 0 ? y + grid.grid : y) * complex_vector; };
  const float* middle = grid.column(columns.begin) + grid.y_origin() * 2 * Depth;
  for (Index y = -half; y < half; ++y) load_cells<Depth>(middle + y * 2 * Depth, stride, columns.size(), frequency(y));

  float* scratch = line + grid.grid * complex_vector;
  for (Index i = 0; i < halo; ++i) {
    for (const Index y : {-half - 1 - i, half + i}) {
      load_cells<Depth>(middle + y * 2 * Depth, stride, columns.size(), scratch);
      add_complex(scratch, 1, frequency(y));
    }
  }
  fft.run(line, scratch);

  float* first = grid.column(columns.begin);
  for (Index row = 0; row < size; ++row) {
    const float* values = line + cell_of(int(row), int(size), int(grid.grid)) * complex_vector;
    store_cells<Depth>(values, columns.size(), stride, first + row * 2 * Depth);
  }
}

/// Leaves frequencies -`halo` to `grid` / 2 + `halo` of the rows in `line`, complete from 0 to `grid` / 2.
template <int Depth>
void load_rows(const HalfGrid grid, Range rows, float* line) {
  // Columns are too far apart for the processor to fetch ahead by itself.
  constexpr Index columns_ahead = 24;
  const Index stride = grid.column_stride();
  for (Index column = 0; column < grid.columns(); ++column) {
    const float* cells = grid.column(column) + rows.begin * 2 * Depth;
    if (column + columns_ahead < grid.columns()) {
      __builtin_prefetch(cells + columns_ahead * stride);
      __builtin_prefetch(cells + columns_ahead * stride + width);
    }
    load_cells<Depth>(cells, Index{2} * Depth, rows.size(), line + column * complex_vector);
  }
  for (const Index mirror : {halo, halo + grid.grid / 2}) {
    const Index inwards = mirror == halo ? 1 : -1;
    for (Index i = 0; i <= halo; ++i) {
      add_complex(line + (mirror - inwards * i) * complex_vector, -1, line + (mirror + inwards * i) * complex_vector);
    }
  }
}

void columns_step(const HalfGrid& grid, Range columns, Index size, const LaneFft& fft, float* scratch) {
  with_power_of_two<width>(grid.depth,
                           [&](auto depth) { transform_columns<depth>(grid, columns, size, fft, scratch); });
}

void rows_step(const HalfGrid& grid, Range rows, const float* unspread, const LaneFft& fft, float* scratch,
               View3<float> slices) {
  with_power_of_two<width>(grid.depth, [&](auto depth) { load_rows<depth>(grid, rows, scratch); });
  float* line = scratch + halo * complex_vector;
  float* spare = scratch + grid.columns() * complex_vector;
  fft.run(line, spare);

  std::array<float, width> row_gains{};
  std::array<float*, width> targets{};
  for (Index row = 0; row < rows.size(); ++row) {
    for (Index slice = 0; slice < slices.frames; ++slice) {
      row_gains[row * grid.depth + slice] = unspread[rows.begin + row];
      targets[row * grid.depth + slice] = slices.row(slice, rows.begin + row);
    }
  }
  const auto row_gain = hn::LoadU(wide, row_gains.data());
  for (Index x = 0; x < slices.columns; ++x) {
    const float* values = line + (first_real_vector + cell_of(int(x), int(slices.columns), int(grid.grid))) * width;
    hn::Store(hn::Load(wide, values) * row_gain * hn::Set(wide, unspread[x]), wide, spare + x * width);
  }
  lanes_to_rows(spare, slices.columns, targets);
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(columns_step);
HWY_EXPORT(rows_step);

void invert_columns(const HalfGrid& grid, Range columns, Index size, const LaneFft& complex_inverse, float* scratch) {
  HWY_DYNAMIC_DISPATCH(columns_step)(grid, columns, size, complex_inverse, scratch);
}

void invert_rows(const HalfGrid& grid, Range rows, const float* unspread, const LaneFft& real_inverse, float* scratch,
                 View3<float> slices) {
  HWY_DYNAMIC_DISPATCH(rows_step)(grid, rows, unspread, real_inverse, scratch, slices);
}

}  // namespace raymill::cpu
#endif
