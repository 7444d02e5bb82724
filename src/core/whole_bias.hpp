#pragma once

namespace raymill {

/// Adding this, rounded down, leaves a position's whole part in the low bits, at four times the rate of a conversion.
inline constexpr float whole_bias = 0x1.8p23F;
inline constexpr int whole_bias_bits = 0x4b400000;

}  // namespace raymill
