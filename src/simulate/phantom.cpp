#include "simulate/phantom.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace raymill {
namespace {

struct Feature {
  Vector3 semi_axes;
  Vector3 centre;
  double degrees;                 ///< The first semi-axis points along (cos, 0, sin).
  std::array<double, 2> density;  ///< For each of the `Densities`.
};

// The shapes are those of Kak and Slaney (1988), chapter 3.
constexpr std::array<Feature, 10> features{{
    {{.69, .90, .92}, {0, 0, 0}, 0, {1, 2}},
    {{.6624, .88, .874}, {0, 0, 0}, 0, {-.8, -.98}},
    {{.41, .21, .16}, {-.22, -.25, 0}, 108, {-.2, -.02}},
    {{.31, .22, .11}, {.22, -.25, 0}, 72, {-.2, -.02}},
    {{.21, .50, .25}, {0, -.25, .35}, 0, {.2, .02}},
    {{.046, .046, .046}, {0, -.25, .10}, 0, {.2, .02}},
    {{.046, .02, .023}, {-.08, -.25, -.65}, 0, {.1, .01}},
    {{.046, .02, .023}, {.06, -.25, -.65}, 90, {.1, .01}},
    {{.056, .10, .04}, {.06, .625, -.105}, 90, {.2, .02}},
    {{.056, .10, .056}, {0, .625, .10}, 0, {-.2, -.02}},
}};

Vector3 operator*(const std::array<Vector3, 3>& rows, const Vector3& a) {
  return {dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)};
}

/// The part of `a` at right angles to `direction`.
Vector3 across(const Vector3& a, const Vector3& direction) {
  return a - dot(a, direction) / dot(direction, direction) * direction;
}

/// The squared length of `start` + i `step`, as a function of i that is accurate in float.
struct SquaredLength {
  SquaredLength(const Vector3& start, const Vector3& step)
      : growth(dot(step, step)),
        nearest(-dot(start, step) / dot(step, step)),
        least(dot(across(start, step), across(start, step))) {}

  float operator()(int i) const { return least + growth * (i - nearest) * (i - nearest); }

  float growth;
  float nearest;
  float least;
};

/// Adds `scale(index)` times the height of a half circle about `middle`.
template <class Scale>
void add_half_circle(double middle, double radius, std::span<float> sums, Scale scale) {
  const auto within = [&](double index) { return static_cast<int>(std::clamp<double>(index, 0, sums.size())); };
  const int begin = within(std::ceil(middle - radius));
  const int count = within(std::floor(middle + radius) + 1) - begin;
  const auto inside_left = static_cast<float>(begin - (middle - radius));
  const auto inside_right = static_cast<float>(middle + radius - begin);
  float* sum = sums.data() + begin;
  for (int i = 0; i < count; ++i) {
    sum[i] += scale(begin + i) * std::sqrt(std::abs((inside_left + i) * (inside_right - i)));
  }
}

}  // namespace

Phantom::Phantom(Densities densities) {
  for (const auto& [axes, centre, degrees, density] : features) {
    const double cos = std::cos(degrees * std::numbers::pi / 180);
    const double sin = std::sin(degrees * std::numbers::pi / 180);
    ellipsoids_.push_back({centre,
                           {{{cos / axes.x, 0, sin / axes.x}, {0, 1 / axes.y, 0}, {-sin / axes.z, 0, cos / axes.z}}},
                           density.at(static_cast<std::size_t>(densities))});
  }
}

double Phantom::value_at(const Vector3& point) const {
  double value = 0;
  for (const auto& [centre, to_ball, density] : ellipsoids_) {
    const Vector3 offset = to_ball * (point - centre);
    if (dot(offset, offset) <= 1) value += density;
  }
  return value;
}

double Phantom::line_integral(const Ray& ray) const {
  double sum = 0;
  for (const auto& [centre, to_ball, density] : ellipsoids_) {
    const Vector3 direction = to_ball * ray.direction;
    const Vector3 miss = across(to_ball * (ray.point - centre), direction);
    sum += 2 * density * std::sqrt(std::max(0.0, 1 - dot(miss, miss)) / dot(direction, direction));
  }
  return sum;
}

void Phantom::line_integrals(const Ray& first, const Vector3& step, std::span<float> sums) const {
  std::ranges::fill(sums, 0.0F);
  // The rays' plane cuts each ball in a disc, whose chords trace a half circle.
  for (const auto& [centre, to_ball, density] : ellipsoids_) {
    const Vector3 direction = to_ball * first.direction;
    const Vector3 start = across(to_ball * (first.point - centre), direction);
    const Vector3 pitch = across(to_ball * step, direction);
    const Vector3 miss = across(start, pitch);
    if (dot(miss, miss) >= 1) continue;
    const double pitch_squared = dot(pitch, pitch);
    const float scale = 2 * density * std::sqrt(pitch_squared / dot(direction, direction));
    add_half_circle(-dot(start, pitch) / pitch_squared, std::sqrt((1 - dot(miss, miss)) / pitch_squared), sums,
                    [=](int /*index*/) { return scale; });
  }
}

void Phantom::fan_integrals(const Vector3& source, const Vector3& first_point, const Vector3& step,
                            std::span<float> sums) const {
  std::ranges::fill(sums, 0.0F);
  // A line q + t d spends 2 sqrt(|d|^2 - |q x d|^2) / |d|^2 of t in the ball. Under the root is a quadratic in the
  // index.
  for (const auto& [centre, to_ball, density] : ellipsoids_) {
    const Vector3 from = to_ball * (source - centre);
    const Vector3 start = to_ball * (first_point - source);
    const Vector3 pitch = to_ball * step;
    const auto form = [&](const Vector3& a, const Vector3& b) {
      return dot(a, b) - dot(cross(from, a), cross(from, b));
    };
    const double curvature = -form(pitch, pitch);
    if (curvature <= 0) {  // The shadow is endless: the source is beside the head, not before it.
      for (std::size_t i = 0; i < sums.size(); ++i) {
        sums[i] = line_integral({source, normalised(first_point + i * step - source)});
      }
      return;
    }
    const double middle = form(start, pitch) / curvature;
    const double peak = form(start + middle * pitch, start + middle * pitch);
    if (peak <= 0) continue;
    add_half_circle(middle, std::sqrt(peak / curvature), sums,
                    [scale = static_cast<float>(2 * density * std::sqrt(curvature)),
                     squared = SquaredLength(start, pitch)](int index) { return scale / squared(index); });
  }
  const SquaredLength squared(first_point - source, step);
  for (int i = 0; i < static_cast<int>(sums.size()); ++i) sums[i] *= std::sqrt(squared(i));
}

}  // namespace raymill
