// Fourier transforms on the host. None is scaled, and the forward ones have the negative exponent.
#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "raymill/array.hpp"

namespace raymill::cpu {

/// Frequencies 0 to n / 2.
std::vector<std::complex<double>> real_spectrum(std::span<const double> values);

/// Transforms `lane_count()` sequences at once, in place, one in each vector lane. A complex value is a vector of real
/// parts and then one of imaginary parts. Arrays are aligned to a vector; `scratch` is as large as the data.
class LaneFft {
 public:
  virtual ~LaneFft() = default;
  virtual void run(float* data, float* scratch) const = 0;
};

// `length` is even. The data hold `length` + 2 vectors: frequencies 0 to `length` / 2, or the real values from
// vector `first_real_vector` on.
inline constexpr Index first_real_vector = 1;
std::unique_ptr<LaneFft> real_forward_fft(Index length);
std::unique_ptr<LaneFft> real_inverse_fft(Index length);

std::unique_ptr<LaneFft> complex_inverse_fft(Index length);

/// At least the bytes that a transform keeps for its twiddle factors.
constexpr Index fft_table_bytes(Index length) { return 8 * length; }

}  // namespace raymill::cpu
