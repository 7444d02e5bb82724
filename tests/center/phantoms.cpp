#include "center/phantoms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace raymill::test {
namespace {

using std::numbers::pi;

struct Ellipsoid {
  Vector3 middle;
  std::array<Vector3, 3> axes;  ///< Each over its semi-axis.
  double density;

  [[nodiscard]] Vector3 squeezed(const Vector3& a) const { return {dot(a, axes[0]), dot(a, axes[1]), dot(a, axes[2])}; }
};

/// Inclusions lie within `height` of the middle plane.
std::vector<Ellipsoid> random_body(Random& random, double width, double height) {
  const double radius = width * uniform(random, 0.2, 0.75);
  const auto place = [&](double reach, double up, double least, double most, double density) {
    const double turn = uniform(random, 0, pi);
    const auto axis = [&](const Vector3& along) {
      return 1 / (radius * uniform(random, least, most)) * turned(along, {0, 1, 0}, turn);
    };
    const Vector3 middle{radius * uniform(random, -reach, reach), uniform(random, -up, up),
                         radius * uniform(random, -reach, reach)};
    return Ellipsoid{middle, {axis({1, 0, 0}), axis({0, 1, 0}), axis({0, 0, 1})}, density};
  };
  std::vector body{place(0.08, 0, 0.7, 1, 1)};
  for (auto count = int(uniform(random, 3, 25)); count > 0; --count) {
    body.push_back(place(0.6, std::min(height, 0.6 * radius), 0.02, 0.3, uniform(random, -0.5, 1.5)));
  }
  return body;
}

/// Two rays across each pixel. Parallel ones start at the pixel and run along `source`.
void project(const std::vector<Ellipsoid>& body, const std::vector<ConeView>& views, bool parallel, Phantom& phantom) {
  const auto [count, rows, columns] = phantom.shape;
  phantom.values.assign(count * rows * columns, 0);
  for (Index line = 0; line < count * rows; ++line) {
    const ConeView& view = views[line / rows];
    const Vector3 first = view.pixel(-0.25, double(line % rows));
    for (const Ellipsoid& part : body) {
      const Vector3 start = part.squeezed(first - part.middle);
      const Vector3 step = part.squeezed(0.5 * view.column_step);
      const Vector3 source = part.squeezed(parallel ? view.source : view.source - part.middle);
      for (Index ray = 0; ray < 2 * columns; ++ray) {
        const Vector3 point = start + double(ray) * step;
        const Vector3 along = parallel ? source : source - point;
        const double inside = std::pow(dot(point, along), 2) - dot(along, along) * (dot(point, point) - 1);
        if (inside <= 0) continue;
        const double stretch =
            length(parallel ? view.source : view.source - first - 0.5 * double(ray) * view.column_step);
        phantom.values[line * columns + ray / 2] +=
            float(part.density * stretch * std::sqrt(inside) / dot(along, along));
      }
    }
  }
  phantom.job.recon.scan.values = Values::line_integrals;
}

}  // namespace

double uniform(Random& random, double low, double high) {
  return low + (high - low) * double(random() >> 11) * 0x1p-53;
}

std::vector<double> random_arc(Random& random, Index views, double degrees) {
  const double first = uniform(random, -180, 180);
  const double step = degrees / double(uniform(random, 0, 1) < 0.3 ? views - 1 : views);
  std::vector<double> angles(views);
  for (Index view = 0; view < views; ++view) angles[view] = first + double(view) * step;
  return angles;
}

Phantom parallel_phantom(Random& random, const Shape& shape, const std::vector<double>& angles, double center,
                         double slope) {
  std::vector<ConeView> views;
  for (const double angle : angles) {
    const Vector3 across = turned({1, 0, 0}, {0, 1, 0}, angle * pi / 180);
    const Vector3 down = Vector3{0, 1, 0} - slope * across;
    views.push_back({cross(across, {0, 1, 0}), -center * across - double(shape[1] - 1) / 2 * down, across, down});
  }
  Phantom phantom{.shape = shape, .job = {.recon = {.scan = {.angles = angles}}}};
  project(random_body(random, double(shape[2]), double(shape[1]) / 2), views, true, phantom);
  return phantom;
}

Phantom cone_phantom(Random& random, const Shape& shape, const std::vector<double>& angles, const Circle& circle) {
  const CircleOptions distances{circle.source_distance, circle.detector_distance};
  Phantom phantom{.shape = shape, .job = {.recon = {.scan = {.angles = angles, .pixel_size = 1, .circle = distances}}}};
  const double pixel = circle.source_distance / circle.detector_distance;
  project(random_body(random, pixel * double(shape[2]), pixel * double(shape[1]) / 2), views_of(circle, angles), false,
          phantom);
  return phantom;
}

void add_flaws(Random& random, Phantom& phantom) {
  std::normal_distribution<float> normal;
  const double greatest = std::ranges::max(phantom.values);
  const auto scale = float(greatest > 0 ? uniform(random, 0.5, 2.5) / greatest : 0);
  const auto noise = float(std::pow(10, -uniform(random, 3.5, 5) / 2));
  const auto faint = float(uniform(random, 0, 0.005));
  const auto air = float(uniform(random, -0.1, 0.4));
  const auto drift = float(uniform(random, -0.1, 0.1) / double(phantom.values.size()));
  std::vector<float> stripes(phantom.shape[1] * phantom.shape[2]);
  for (float& stripe : stripes) stripe = normal(random) * (uniform(random, 0, 1) < 0.02 ? 0.05F : faint);
  for (std::size_t i = 0; i < phantom.values.size(); ++i) {
    const float value = scale * phantom.values[i];
    const float zinger = random() % 5000 == 0 ? -1 : 0;
    phantom.values[i] = value + noise * std::exp(value / 2) * normal(random) + stripes[i % stripes.size()] + zinger +
                        air + drift * float(i);
  }
}

std::optional<CenterEstimate> search(const Phantom& phantom) {
  try {
    return Engine().find_center(phantom.arrays(), phantom.job).estimate;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace raymill::test
