// OpenCV's arithmetic. Every file that includes this is compiled without contraction, because fused products break
// ties between channels, and between the two gradients, otherwise than OpenCV does.
#pragma once

#include <cmath>
#include <numbers>

#include "core/extremes.hpp"
#include "core/svm_model.hpp"
#include "hog/blocks.hpp"

namespace raymill::hog {

#ifdef __CUDA_ARCH__
__device__ inline float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
__device__ inline float ratio_of(float a, float b) { return __fdividef(a, b); }
__device__ inline float root_of(float square) { return square * rsqrtf(fmaxf(square, 1e-30f)); }
#else
inline float multiply_add(float a, float b, float c) { return a * b + c; }
inline float ratio_of(float a, float b) { return a / b; }
inline float root_of(float square) { return std::sqrt(square); }
#endif

/// Grey is the sum of the channels by these weights, which add up to 2^15.
struct GreyWeights {
  int blue = 3735;
  int green = 19235;
  int red = 9798;
};

/// All that turns pixels into votes and histograms into values.
struct Rules {
  GreyWeights grey;
  bool max_channel = false;
  bool gamma = false;
  bool exact_angle = false;
  float bins_per_radian = 0;
  float clip = 0;
};

RM_FN int grey_of(const GreyWeights& weights, int blue, int green, int red) {
  return (weights.blue * blue + weights.green * green + weights.red * red + (1 << 14)) >> 15;
}

/// Without repeating the edge: -1 is 1.
RM_FN int mirrored(int index, int size) {
  if (index >= 0 && index < size) return index;
  if (size == 1) return 0;
  const int period = 2 * (size - 1);
  const int folded = (index < 0 ? -index : index) % period;
  return folded < size ? folded : period - folded;
}

inline constexpr int tap_bits = 8;
inline constexpr int tap_one = 1 << tap_bits;

/// Where a patch's pixel lies in its image, in 256ths of a pixel. Rounding ties fall as `INTER_LINEAR_EXACT`'s do only
/// if the scale is made by these two divisions.
RM_FN int tap_of(const PatchSide& side, int index) {
  const int pixel = mirrored(index, side.size);
  if (side.size == side.source) return (side.start + pixel) * tap_one;
  const double position = 1 / (double(side.size) / side.source) * (pixel + 0.5) - 0.5;
  return side.start * tap_one + int(rint(fmin(fmax(position, 0.0), side.source - 1.0) * tap_one));
}

RM_FN int fraction_of(int tap) { return tap & (tap_one - 1); }
RM_FN int pixel_before(int tap) { return tap >> tap_bits; }
RM_FN int pixel_after(int tap) { return (tap + tap_one - 1) >> tap_bits; }
RM_FN int blend(int before, int after, int fraction) { return before * (tap_one - fraction) + after * fraction; }

/// The pixel that a blend along both axes rounds to.
RM_FN int pixel_of_blend(int twice_blended) { return (twice_blended + tap_one * tap_one / 2) >> (2 * tap_bits); }

struct Gradient {
  float x = 0;
  float y = 0;

  [[nodiscard]] RM_HD float square() const { return x * x + y * y; }
};

/// The earlier channel wins a tie.
RM_FN Gradient steeper(Gradient earlier, Gradient later) {
  const bool take = later.square() > earlier.square();
  return {take ? later.x : earlier.x, take ? later.y : earlier.y};
}

/// Of a ratio from 0 to 1: to 4e-8, or by the polynomial of OpenCV's `fastAtan2`.
template <bool Exact>
RM_FN float arc_tangent(float ratio) {
  const float square = ratio * ratio;
  const auto horner = [square](float highest, auto... lower) {
    ((highest = multiply_add(highest, square, lower)), ...);
    return highest;
  };
  return ratio * (Exact ? horner(-0.004054559058f, 0.02186293006f, -0.05591228936f, 0.09642194821f, -0.1390862868f,
                                 0.1994656551f, -0.3332986078f, 0.9999993356f)
                        : horner(-0.04432655555f, 0.1555786518f, -0.3258083975f, 0.9997878413f));
}

/// The two bins either side of `bin`, which is below the number of bins, share the magnitude.
struct Vote {
  float bin = 0;
  float magnitude = 0;
};

template <bool Exact>
RM_FN Vote vote_of(Gradient gradient, float bins_per_radian, float bins) {
  constexpr float pi = std::numbers::pi_v<float>;
  const float across = fabsf(gradient.x);
  const float down = fabsf(gradient.y);
  float angle = arc_tangent<Exact>(ratio_of(lesser(across, down), greater(across, down) + 2.2e-16f));
  angle = down > across ? pi / 2 - angle : angle;
  angle = gradient.x < 0 ? pi - angle : angle;
  angle = gradient.y < 0 ? 2 * pi - angle : angle;
  float bin = multiply_add(angle, bins_per_radian, -0.5f);
  bin = bin < 0 ? bin + bins : bin;
  bin = bin >= bins ? bin - bins : bin;
  return {bin, root_of(gradient.square())};
}

/// L2-Hys divides by a block's norm plus the first, clips, and divides by the new norm plus the second.
RM_FN float first_softening(int values) { return 0.1f * float(values); }
inline constexpr float second_softening = 1e-3f;

/// Adds one feature's term to the sum that a kernel is a function of.
template <SvmKernel Kernel>
RM_FN float add_term(float sum, float vector, float descriptor) {
  const float apart = vector - descriptor;
  if constexpr (Kernel == SvmKernel::rbf) return multiply_add(apart, apart, sum);
  if constexpr (Kernel == SvmKernel::intersection) return sum + lesser(vector, descriptor);
  if constexpr (Kernel == SvmKernel::chi2) {
    const float both = vector + descriptor;
    const float term = ratio_of(apart * apart, both);
    return sum + (both != 0 ? term : 0);
  }
  return multiply_add(vector, descriptor, sum);
}

/// Calls `visit` with the kernel as a constant. Those that are functions of the dot product all come as `linear`.
template <class Visitor>
void with_terms_of(SvmKernel kernel, const Visitor& visit) {
  using enum SvmKernel;
  if (kernel == rbf) return visit(std::integral_constant<SvmKernel, rbf>{});
  if (kernel == chi2) return visit(std::integral_constant<SvmKernel, chi2>{});
  if (kernel == intersection) return visit(std::integral_constant<SvmKernel, intersection>{});
  visit(std::integral_constant<SvmKernel, linear>{});
}

struct KernelFunction {
  SvmKernel kind = SvmKernel::linear;
  double gamma = 0;
  double coef0 = 0;
  double degree = 0;

  RM_HD double operator()(double sum) const {
    const double base = gamma * sum + coef0;
    if (kind == SvmKernel::polynomial) return pow(degree == rint(degree) ? base : fabs(base), degree);
    if (kind == SvmKernel::sigmoid) return tanh(base);
    return kind == SvmKernel::rbf || kind == SvmKernel::chi2 ? exp(-gamma * sum) : sum;
  }
};

/// A support vector's part in a decision function.
struct Member {
  Index vector = 0;
  double alpha = 0;
};

}  // namespace raymill::hog
