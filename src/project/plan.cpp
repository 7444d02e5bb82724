#include "project/plan.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/fail.hpp"

namespace raymill::project {
namespace {

using Axes = std::array<int, 3>;

constexpr double steepest = 12;      // Voxels that a ray may move sideways from plane to plane.
constexpr Index least_inner = 16;    // Fewer rows or slices would leave most lanes idle.
constexpr double negligible = 1e-6;  // Voxels.

[[noreturn]] void reject_wide_fan(Index view) {
  reject("the rays of view {} spread too widely for a projector, which takes fans of up to 80 degrees", view);
}

struct Bounds {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();

  void take(double middle, double reach = 0) {
    *this = {std::min(low, middle - reach), std::max(high, middle + reach)};
  }

  [[nodiscard]] Range indices_under(Index count) const {
    const auto begin = Index(std::clamp(low, 0.0, double(count - 1)));
    return {begin, Index(std::clamp(high + 1, double(begin + 1), double(count)))};
  }
};

std::array<double, 2> ends_of(const Range& range) { return {double(range.begin), double(range.end - 1)}; }

/// Calls `visit(column, row)`.
template <class Visitor>
void for_each_corner(const Range& columns, const Range& rows, const Visitor& visit) {
  for (const double column : ends_of(columns)) {
    for (const double row : ends_of(rows)) visit(column, row);
  }
}

Form<double> scaled(double times, const Form<double>& form) { return Form<double>{}.plus(times, form); }

/// The product, where one of the two is constant.
Form<double> product(const Form<double>& a, const Form<double>& b) {
  Form<double> result = scaled(a.constant, b).plus(b.constant, a);
  result.constant = a.constant * b.constant;
  return result;
}

/// A vector that is linear in the place on the detector.
struct Field {
  Vector3 constant;
  Vector3 per_column{};
  Vector3 per_row{};

  [[nodiscard]] Form<double> along(const Vector3& axis) const {
    return {dot(constant, axis), dot(per_column, axis), dot(per_row, axis)};
  }
};

/// One view's rays, each through a point and along a direction.
class Rays {
 public:
  Rays(const Setup& setup, std::size_t number) : setup_(setup), number_(number) {
    const ConeView& view = setup.geometry.views[number];
    const Vector3& origin = setup.grid.origin;
    if (setup.geometry.parallel) {
      point_ = {view.first_pixel - origin, view.column_step, view.row_step};
      direction_ = {cross(view.column_step, view.row_step)};
    } else {
      point_ = {view.source - origin};
      direction_ = {view.first_pixel - view.source, view.column_step, view.row_step};
    }
    const auto& [i, j, k] = setup.grid.steps;
    const double per_volume = 1 / dot(i, cross(j, k));
    to_index_ = {per_volume * cross(k, i), per_volume * cross(i, j), per_volume * cross(j, k)};
  }

  /// The planes are those that the most slanting ray crosses most squarely.
  [[nodiscard]] Axes axes() const {
    const int planes = std::ranges::min({1, 2, 0}, {}, [&](int axis) { return slant_to(axis); });
    if (!(slant_to(planes) <= steepest)) reject_wide_fan(Index(number_));
    Axes axes{planes, planes == 2 ? 1 : 2, planes == 0 ? 1 : 0};
    const auto area = [&](const Axes& order) {
      const Section<double> section = beam_for(order).section(middle_of(setup_.grid.shape()[planes]));
      const auto [column, row] = std::array{middle_column(), middle_row()};
      const auto [a, b] = section.about(section.at(across, column, row), section.at(up, column, row)).place;
      return std::abs(a.per_column * b.per_row);
    };
    if (area({planes, axes[2], axes[1]}) > area(axes)) std::swap(axes[1], axes[2]);
    return axes;
  }

  [[nodiscard]] ViewRays for_axes(const Axes& axes) const {
    if (!setup_.geometry.parallel) require_source_outside(axes[0]);
    ViewRays rays{.beam = beam_for(axes), .number = int(number_)};
    const std::array<Vector3, 3> world{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    std::ranges::transform(world, rays.heading.begin(), [&](const Vector3& axis) {
      const Form<double> part = scaled(1 / middle_advance(axes[0]), direction_.along(axis));
      return Form<float>{float(part.constant), float(part.per_column), float(part.per_row)};
    });
    return rays;
  }

 private:
  static double middle_of(Index count) { return double(count - 1) / 2; }
  [[nodiscard]] double middle_column() const { return middle_of(setup_.columns); }
  [[nodiscard]] double middle_row() const { return middle_of(setup_.rows); }
  [[nodiscard]] Form<double> direction(int axis) const { return direction_.along(to_index_[axis]); }
  [[nodiscard]] double middle_advance(int axis) const { return direction(axis).at(middle_column(), middle_row()); }

  [[nodiscard]] double slant_to(int axis) const {
    double slant = 0;
    for_each_corner({0, setup_.columns}, {0, setup_.rows}, [&](double column, double row) {
      const double advance = direction(axis).at(column, row);
      const auto slope = [&](int other) { return std::abs(direction(other % 3).at(column, row) / advance); };
      slant = advance * middle_advance(axis) > 0 ? std::max({slant, slope(axis + 1), slope(axis + 2)}) : INFINITY;
    });
    // Rounding must not decide the tie at 45 degrees.
    return slant * (1 + axis * 1e-6);
  }

  [[nodiscard]] Beam<double> beam_for(const Axes& axes) const {
    const double scale = 1 / middle_advance(axes[0]);
    Beam<double> beam{.advance = scaled(scale, direction(axes[0]))};
    for (const int side : {across, up}) {
      beam.slope[side] = scaled(scale, direction(axes[1 + side]));
      beam.start[side] = product(point_.along(to_index_[axes[1 + side]]), beam.advance)
                             .plus(-1, product(point_.along(to_index_[axes[0]]), beam.slope[side]));
    }
    return beam;
  }

  /// Strips shrink to nothing in the source's plane, and shadows grow without end beside it.
  void require_source_outside(int planes) const {
    const Vector3 normal = cross(direction_.per_column, direction_.per_row);
    const auto& [columns, slices, rows] = setup_.grid.size;
    for (const double slice : {-0.5, double(slices) - 0.5}) {
      for_each_corner({-1, columns + 1}, {-1, rows + 1}, [&](double column, double row) {
        const Vector3 reach = setup_.grid.voxel(column, slice, row) - setup_.geometry.views[number_].source;
        if (!(dot(reach, to_index_[planes]) * middle_advance(planes) > 0 &&
              dot(reach, normal) * dot(direction_.constant, normal) > 0)) {
          reject("the grid reaches as far as the source in view {}; a projector needs a smaller --size or --spacing",
                 number_);
        }
      });
    }
  }

  const Setup& setup_;
  std::size_t number_;
  Field point_;  ///< From the first voxel.
  Field direction_;
  std::array<Vector3, 3> to_index_;  ///< Dot products with these count slices, rows and columns of the volume.
};

/// As in reconstruction, a fan beam's one row sees its slice wherever the grid puts that.
void flatten(ViewRays& view) {
  Beam<double>& beam = view.beam;
  beam.advance.per_row = beam.start[across].per_row = beam.slope[across].per_row = 0;
  beam.start[up] = {0, 0, 1.0 / 64};
  beam.slope[up] = {};
}

void transpose(ViewRays& view) {
  Beam<double>& beam = view.beam;
  std::swap(beam.start[across], beam.start[up]);
  std::swap(beam.slope[across], beam.slope[up]);
  const auto turn = [](auto& form) { std::swap(form.per_column, form.per_row); };
  turn(beam.advance);
  std::ranges::for_each(beam.start, turn);
  std::ranges::for_each(beam.slope, turn);
  std::ranges::for_each(view.heading, turn);
}

/// Calls `visit(view, axes)`.
template <class Visitor>
void for_each_view(const Plan& plan, const Visitor& visit) {
  for (const Group& group : plan.groups) {
    for (Index i = group.views.begin; i < group.views.end; ++i) visit((*plan.views)[i], group.axes);
  }
}

/// What a pixel sees of a plane lies within half these sizes of its middle.
struct Footprint {
  std::array<double, 2> middle;
  std::array<double, 2> size;
};

Footprint footprint_of(const Section<double>& section, double column, double row) {
  const auto [low, high] = std::minmax({section.at(up, column, row - 0.5), section.at(up, column, row + 0.5)});
  const Strip<double> strip = section.strip(column);
  const double height = (low + high) / 2;
  const double width = strip.width + height * strip.growth;
  return {{strip.middle + height * strip.shear, height},
          {width + (std::abs(strip.shear) * 2 + std::abs(strip.growth)) * (1 + high - low) / 2, high - low}};
}

/// Calls `visit(section, column, row)` for the corner pixels of some rows, in the first and last planes.
template <class Visitor>
void for_each_extreme(const Plan& plan, const ViewRays& view, const Axes& axes, const Range& rows,
                      const Visitor& visit) {
  for (const double plane : ends_of({0, plan.volume[axes[0]]})) {
    for_each_corner({0, plan.projections[2]}, rows, [&](double column, double row) {
      visit(view.beam.section(plane), plan.transposed ? row : column, plan.transposed ? column : row);
    });
  }
}

/// A strip narrows to nothing at the height that its rays approach without end. No voxel that they meet may reach
/// there.
bool nears_vanishing_point(const Section<double>& section, double column, double row) {
  const Strip<double> strip = section.strip(column);
  return std::ranges::any_of(std::array{row - 0.5, row + 0.5}, [&](double edge) {
    return !(strip.width + section.at(up, column, edge) * strip.growth > std::abs(strip.growth));
  });
}

void require_usable_pixels(const Plan& plan) {
  for_each_view(plan, [&](const ViewRays& view, const Axes& axes) {
    const auto check = [&](const Section<double>& section, double column, double row) {
      const double middle = double(plan.projections[plan.transposed ? 1 : 2] - 1) / 2;
      const bool lies_flat = !(section.rise(column) / section.rise(middle) > 1 / (8 * steepest));
      if (lies_flat || !(section.advance.at(column, row) > std::abs(section.advance.per_row) / 2))
        reject_wide_fan(view.number);
      if (const double widest = std::ranges::max(footprint_of(section, column, row).size); !(widest < 10'000))
        reject("a pixel is {:.3g} voxels wide; check the units of --spacing and --pixel-size", widest);
      if (nears_vanishing_point(section, column, row)) {
        reject(
            "the voxels are too large for how near they are to the source in view {}; a projector needs a smaller "
            "--spacing or --size",
            view.number);
      }
    };
    for_each_extreme(plan, view, axes, {0, plan.projections[1]}, check);
  });
}

bool is_upright(const Plan& plan) {
  double drift = 0;
  for_each_view(plan, [&](const ViewRays& view, const Axes& /*axes*/) {
    const Beam<double>& beam = view.beam;
    const double turning = std::abs(beam.advance.per_row) + std::abs(beam.slope[across].per_row);
    drift = std::max(drift, std::abs(beam.start[across].per_row) + turning * double(std::ranges::max(plan.volume)));
  });
  return drift * double(plan.projections[plan.transposed ? 2 : 1]) < negligible;
}

}  // namespace

Plan::Plan(const Setup& setup)
    : volume(setup.grid.shape()),
      projections{std::ssize(setup.geometry.views), setup.rows, setup.columns},
      precision(setup.precision),
      pixel(float(length(setup.grid.steps[0]))) {
  const bool fan = setup.rows == 1 && !setup.level;
  if (fan && volume[0] > 1) reject("a detector of one row sees one slice, and the grid has {}", volume[0]);
  const bool thin = std::min(setup.rows, volume[0]) < least_inner;
  transposed = thin && !setup.level;

  std::map<Axes, std::vector<ViewRays>> grouped;
  for (std::size_t number = 0; number < setup.geometry.views.size(); ++number) {
    const Rays rays(setup, number);
    Axes axes = rays.axes();
    if (fan && axes[2] != 0) reject("the slice of a fan beam must lie along its rays; check --direction");
    ViewRays view = rays.for_axes(axes);
    if (fan) flatten(view);
    if (transposed) transpose(view);
    if (transposed) std::swap(axes[1], axes[2]);
    grouped[axes].push_back(view);
  }
  const auto table = std::make_shared<std::vector<ViewRays>>();
  for (auto& [axes, members] : grouped) {
    if (setup.level) {
      std::ranges::stable_sort(members, {}, [](const ViewRays& view) {
        return std::pair(view.beam.start[across].per_column > 0, view.beam.slope[across].constant);
      });
    }
    groups.push_back({axes, {std::ssize(*table), std::ssize(*table) + std::ssize(members)}});
    table->insert(table->end(), members.begin(), members.end());
  }
  views = table;

  kind = setup.level ? Kind::level : fan ? Kind::fan : is_upright(*this) ? Kind::upright : Kind::general;
  require_usable_pixels(*this);
}

Range Plan::slices_seen_by(const Range& rows) const {
  if (kind == Kind::level) return rows;
  Bounds slices;
  for_each_view(*this, [&](const ViewRays& view, const Axes& axes) {
    if (axes[0] == 0) return slices.take(0, double(volume[0]));
    const int side = axes[1] == 0 ? across : up;
    for_each_extreme(*this, view, axes, rows, [&](const Section<double>& section, double column, double row) {
      const Footprint footprint = footprint_of(section, column, row);
      slices.take(footprint.middle[side], 1 + footprint.size[side]);
    });
  });
  return slices.indices_under(volume[0]);
}

Range Plan::rows_that_see(const Range& slices) const {
  if (kind == Kind::level) return slices;
  const int side = transposed ? across : up;
  Bounds rows;
  for_each_view(*this, [&](const ViewRays& view, const Axes& axes) {
    for (const double slice : ends_of(slices)) {
      for_each_corner({0, volume[2]}, {0, volume[1]}, [&](double x, double y) {
        const std::array voxel{slice, y, x};
        const Shadow shadow = shadow_of(view.beam.section(voxel[axes[0]]).about(voxel[axes[1]], voxel[axes[2]]), 1, 1);
        rows.take(shadow.middle[side], 2 * shadow.reach[side]);
      });
    }
  });
  return rows.indices_under(projections[1]);
}

}  // namespace raymill::project
