// Short Fourier transforms in a thread's registers, with the exponent negative.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <numbers>

namespace raymill::cuda {

__device__ inline float2 complex_product(float2 a, float2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

/// exp(-2 pi i k / N), from the exponential's series, since the library's sine is not constexpr.
template <int N>
constexpr std::array<float2, N> roots_of_unity() {
  std::array<float2, N> roots{};
  for (int k = 0; k < N; ++k) {
    std::array<double, 4> by_power_of_i{};
    double term = 1;
    for (int power = 0; power < 48; ++power) {
      by_power_of_i[power % 4] += term;
      term *= -2 * std::numbers::pi * k / N / (power + 1);
    }
    roots[k] = {float(by_power_of_i[0] - by_power_of_i[2]), float(by_power_of_i[1] - by_power_of_i[3])};
  }
  return roots;
}

/// Values j and N - j meet the same cosines and opposite sines.
template <int N>
__device__ __forceinline__ void odd_butterfly(float2 (&values)[N]) {
  constexpr std::array roots = roots_of_unity<N>();
  float2 result[N] = {values[0]};
#pragma unroll
  for (int k = 1; 2 * k < N; ++k) {
    float2 even = values[0];
    float2 odd{-0.0F, -0.0F};
#pragma unroll
    for (int j = 1; 2 * j < N; ++j) {
      const float2 root = roots[j * k % N];
      const float2 sum{values[j].x + values[N - j].x, values[j].y + values[N - j].y};
      even = {even.x + root.x * sum.x, even.y + root.x * sum.y};
      odd = {odd.x + root.y * (values[j].x - values[N - j].x), odd.y + root.y * (values[j].y - values[N - j].y)};
      if (j == k) result[0] = {result[0].x + sum.x, result[0].y + sum.y};
    }
    result[k] = {even.x - odd.y, even.y + odd.x};
    result[N - k] = {even.x + odd.y, even.y - odd.x};
  }
#pragma unroll
  for (int k = 0; k < N; ++k) values[k] = result[k];
}

template <int N>
__device__ __forceinline__ void butterfly(float2 (&values)[N]) {
  if constexpr (N == 2) {
    const float2 first = values[0];
    values[0] = {first.x + values[1].x, first.y + values[1].y};
    values[1] = {first.x - values[1].x, first.y - values[1].y};
  } else if constexpr (N == 3 || N == 5) {
    odd_butterfly(values);
  } else {
    constexpr int rows = N % 4 == 0 && N > 4 ? 4 : N % 2 == 0 ? 2 : 3;
    constexpr int columns = N / rows;
    constexpr std::array roots = roots_of_unity<N>();
    float2 turned[rows][columns];
#pragma unroll
    for (int x = 0; x < columns; ++x) {
      float2 column[rows];
#pragma unroll
      for (int y = 0; y < rows; ++y) column[y] = values[y * columns + x];
      butterfly(column);
#pragma unroll
      for (int y = 0; y < rows; ++y) {
        turned[y][x] = x * y == 0       ? column[y]
                       : 4 * x * y == N ? float2{column[y].y, -column[y].x}
                                        : complex_product(column[y], roots[x * y]);
      }
    }
#pragma unroll
    for (int y = 0; y < rows; ++y) {
      butterfly(turned[y]);
#pragma unroll
      for (int x = 0; x < columns; ++x) values[x * rows + y] = turned[y][x];
    }
  }
}

}  // namespace raymill::cuda
