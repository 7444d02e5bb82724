// The choices that reach the kernels.
#pragma once

#include <cstdint>

namespace raymill {

enum class Method : std::uint8_t { automatic, fourier, direct };
enum class Filter : std::uint8_t { ramp, shepp_logan, cosine, hann, hamming, parzen, none };
enum class Padding : std::uint8_t { edge, zero };
enum class Precision : std::uint8_t { standard, high };

}  // namespace raymill
