// Comes before any Highway header in a file that is compiled once for each instruction set. All such files must agree
// on the sets, because they hand each other data that is laid out by the vector's width.
#pragma once

// SSSE3 is too rare to be worth its compile time. Kernels keep vectors in arrays, which SVE's cannot be.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#include <type_traits>

namespace raymill::cpu {

/// Calls `visit` with `value`, a power of two up to `Greatest`, as a compile-time constant.
template <int Greatest, class Visitor>
void with_power_of_two(int value, const Visitor& visit) {
  if constexpr (Greatest > 1) {
    if (value < Greatest) return with_power_of_two<Greatest / 2>(value, visit);
  }
  visit(std::integral_constant<int, Greatest>{});
}

}  // namespace raymill::cpu

/// Unrolls the loop that follows, so that arrays of vectors stay in registers.
#define RM_UNROLL _Pragma("GCC unroll 16")
