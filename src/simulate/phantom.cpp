#include "simulate/phantom.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace raymill {
namespace {

struct Feature {
  Vector3 semi_axes;
  Vector3 centre;
  double degrees;  ///< The first semi-axis points along (cos, 0, sin).
  double density;
};

// The shapes are those of Kak and Slaney (1988), chapter 3.
constexpr std::array<Feature, 10> features{{
    {{.69, .90, .92}, {0, 0, 0}, 0, 1},
    {{.6624, .88, .874}, {0, 0, 0}, 0, -.8},
    {{.41, .21, .16}, {-.22, -.25, 0}, 108, -.2},
    {{.31, .22, .11}, {.22, -.25, 0}, 72, -.2},
    {{.21, .50, .25}, {0, -.25, .35}, 0, .2},
    {{.046, .046, .046}, {0, -.25, .10}, 0, .2},
    {{.046, .02, .023}, {-.08, -.25, -.65}, 0, .1},
    {{.046, .02, .023}, {.06, -.25, -.65}, 90, .1},
    {{.056, .10, .04}, {.06, .625, -.105}, 90, .2},
    {{.056, .10, .056}, {0, .625, .10}, 0, -.2},
}};

double dot(const Vector3& a, const Vector3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Vector3 operator-(const Vector3& a, const Vector3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
Vector3 operator*(const Vector3& a, double factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
Vector3 operator*(const std::array<Vector3, 3>& rows, const Vector3& a) {
  return {dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)};
}

/// The part of `a` at right angles to `direction`.
Vector3 across(const Vector3& a, const Vector3& direction) {
  return a - direction * (dot(a, direction) / dot(direction, direction));
}

/// Adds `scale` times the height of a half circle about `middle`.
void add_half_circle(double middle, double radius, float scale, std::span<float> sums) {
  const auto within = [&](double index) { return static_cast<int>(std::clamp<double>(index, 0, sums.size())); };
  const int begin = within(std::ceil(middle - radius));
  const int count = within(std::floor(middle + radius) + 1) - begin;
  const auto inside_left = static_cast<float>(begin - (middle - radius));
  const auto inside_right = static_cast<float>(middle + radius - begin);
  float* sum = sums.data() + begin;
  for (int i = 0; i < count; ++i) sum[i] += scale * std::sqrt(std::abs((inside_left + i) * (inside_right - i)));
}

}  // namespace

Phantom::Phantom() {
  for (const auto& [axes, centre, degrees, density] : features) {
    const double cos = std::cos(degrees * std::numbers::pi / 180);
    const double sin = std::sin(degrees * std::numbers::pi / 180);
    ellipsoids_.push_back(
        {centre, {{{cos / axes.x, 0, sin / axes.x}, {0, 1 / axes.y, 0}, {-sin / axes.z, 0, cos / axes.z}}}, density});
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
    add_half_circle(-dot(start, pitch) / pitch_squared, std::sqrt((1 - dot(miss, miss)) / pitch_squared),
                    2 * density * std::sqrt(pitch_squared / dot(direction, direction)), sums);
  }
}

}  // namespace raymill
