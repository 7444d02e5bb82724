// The ramp filter and its windows, on the host in float64.
#pragma once

#include <vector>

#include "raymill/array.hpp"
#include "raymill/choices.hpp"

namespace raymill {

/// The least multiple of `step` from `length` on with no prime factor above `largest_prime`. `step` has none itself.
Index fast_fft_length(Index length, Index step, Index largest_prime = 5);

/// The filter's gain at frequencies 0 to `padded` / 2, for samples one unit apart.
std::vector<double> filter_response(Index padded, Filter filter);

/// sin(pi x) / (pi x).
double sinc(double x);

}  // namespace raymill
