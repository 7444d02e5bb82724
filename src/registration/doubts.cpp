#include "registration/doubts.hpp"

#include <algorithm>
#include <numeric>

#include "registration/calibration.hpp"
#include "registration/cpu/pixels.hpp"

namespace raymill::reg {
namespace {

constexpr Index reach = 2;

/// The part of a frame's axis that the base covers too under a whole shift, less a margin at each end.
Range overlap_of(Index length, Index shift, Index margin = 0) {
  return {std::max<Index>(shift, 0) + margin, length + std::min<Index>(shift, 0) - margin};
}

struct Agreement {
  double correlation = 0;
  double pixels = 0;
};

/// Of the slopes where the images overlap under a whole shift, at every other pixel.
Agreement agreement_at(ImageView base, ImageView frame, Index dy, Index dx) {
  const Range rows = overlap_of(base.rows, dy, reach);
  const Range columns = overlap_of(base.columns, dx, reach);
  if (rows.size() <= 0 || columns.size() <= 0) return {};
  const Index count = ceil_div(columns.size(), reach);

  // The slopes need only those pixels, and one more on each side. Three rows of each image take turns.
  std::vector<float> kept(6 * (count + 2));
  const auto row_at = [&](Index turn, Index image) { return &kept[(turn % 3 * 2 + image) * (count + 2)]; };
  const auto load = [&](Index turn) {
    const Index y = rows.begin + (turn - 1) * reach;
    const std::array starts{&base.values[(y - dy) * base.columns + columns.begin - reach - dx],
                            &frame.values[y * frame.columns + columns.begin - reach]};
    for (Index image = 0; image < 2; ++image) {
      float* to = row_at(turn, image);
      for (Index i = 0; i < count + 2; ++i) to[i] = stabilised(starts[image][i * reach]);
    }
  };
  double both = 0;
  double of_base = 0;
  double of_frame = 0;
  const Index turns = ceil_div(rows.size(), reach);
  load(0);
  load(1);
  for (Index turn = 1; turn <= turns; ++turn) {
    load(turn + 1);
    const auto slope_in = [&](Index image) {
      return [above = row_at(turn - 1, image), own = row_at(turn, image), below = row_at(turn + 1, image)](Index i) {
        return Offset{below[i] - above[i], own[i + 1] - own[i - 1]};
      };
    };
    const auto in_base = slope_in(0);
    const auto in_frame = slope_in(1);
    for (Index i = 1; i <= count; ++i) {
      const Offset a = in_base(i);
      const Offset b = in_frame(i);
      both += double(a.y) * b.y + double(a.x) * b.x;
      of_base += double(a.y) * a.y + double(a.x) * a.x;
      of_frame += double(b.y) * b.y + double(b.x) * b.x;
    }
  }
  return {both == 0 ? 0 : both / std::sqrt(of_base * of_frame), double(turns * count)};
}

/// Whether the other reading of a shift leaves enough overlap to have matched.
bool may_have_wrapped(const Setup& setup, const FrameShift& shift) {
  const auto overlaps = [](float by, int length, int padded) {
    return std::abs(by) - float(padded - length) > float(length) / 8;
  };
  return overlaps(shift.dy, setup.rows, setup.height) || overlaps(shift.dx, setup.columns, setup.width);
}

void flag_if_wrapped(const Setup& setup, ImageView base, ImageView frame, FrameShift& shift) {
  constexpr double least_deviations = 4;
  const Index dy = std::lround(shift.dy);
  const Index dx = std::lround(shift.dx);
  const Index other_y = dy + (dy < 0 ? setup.height : -setup.height);
  const Index other_x = dx + (dx < 0 ? setup.width : -setup.width);
  const Agreement found = agreement_at(base, frame, dy, dx);
  for (const auto& [y, x] : {std::pair{other_y, dx}, {dy, other_x}, {other_y, other_x}}) {
    // Weighed by the overlap, so that a sliver that agrees by chance does not count.
    const Agreement other = agreement_at(base, frame, y, x);
    const double deviations = other.correlation * std::sqrt(other.pixels);
    if (deviations > std::max(least_deviations, found.correlation * std::sqrt(found.pixels))) {
      shift = {NAN, NAN, shift.confidence, ShiftFlag::too_far};
    }
  }
}

bool may_be_echo(const Plan& plan, const FrameShift& shift) {
  return plan.has_only_points && std::max(std::abs(shift.dy), std::abs(shift.dx)) >= 0.5F;
}

/// The sum of the stabilised pixels' products under a whole shift, about their means in the overlap.
double covariance_at(ImageView base, ImageView frame, Index dy, Index dx) {
  const Range rows = overlap_of(base.rows, dy);
  const Range columns = overlap_of(base.columns, dx);
  if (rows.size() <= 0 || columns.size() <= 0) return 0;
  // Summed down each column, which vectorises.
  std::vector<float> both(columns.size());
  std::vector<float> of_base(columns.size());
  std::vector<float> of_frame(columns.size());
  Stack lines({1, 2, columns.size()});
  const std::span base_line(lines.frame(0).row(0, 0), columns.size());
  const std::span frame_line(lines.frame(0).row(0, 1), columns.size());
  std::array<float, 2> grounds{};  // Their products would swamp those of the points in float32.
  for (Index y = rows.begin; y < rows.end; ++y) {
    std::copy_n(&base.values[(y - dy) * base.columns + columns.begin - dx], columns.size(), base_line.begin());
    std::copy_n(&frame.values[y * frame.columns + columns.begin], columns.size(), frame_line.begin());
    cpu::stabilise(lines.frame(0), 1);
    if (y == rows.begin) grounds = {std::ranges::min(base_line), std::ranges::min(frame_line)};
    for (Index x = 0; x < columns.size(); ++x) {
      const float a = base_line[x] - grounds[0];
      const float b = frame_line[x] - grounds[1];
      both[x] += a * b;
      of_base[x] += a;
      of_frame[x] += b;
    }
  }
  const auto total = [](const std::vector<float>& sums) { return std::accumulate(sums.begin(), sums.end(), 0.0); };
  return total(both) - total(of_base) * total(of_frame) / double(rows.size() * columns.size());
}

/// An echo is well below the match of all points with themselves, and has a twin at the opposite shift. One that wraps
/// round the frame matches next to nothing.
bool is_echo(ImageView base, ImageView frame, const FrameShift& shift) {
  const Index dy = std::lround(shift.dy);
  const Index dx = std::lround(shift.dx);
  const double found = covariance_at(base, frame, dy, dx);
  const double unmoved = covariance_at(base, frame, 0, 0);
  return unmoved > 1.5 * found && (unmoved > 20 * found || covariance_at(base, frame, -dy, -dx) > found / 3);
}

}  // namespace

bool is_doubtful(const Plan& plan, const FrameShift& shift) {
  return shift.flag == ShiftFlag::good && (may_have_wrapped(plan.setup, shift) || may_be_echo(plan, shift));
}

void settle_doubt(const Plan& plan, ImageView base, ImageView frame, FrameShift& shift) {
  if (may_be_echo(plan, shift) && is_echo(base, frame, shift)) {
    shift = {NAN, NAN, 0, ShiftFlag::no_match};
  } else if (may_have_wrapped(plan.setup, shift)) {
    flag_if_wrapped(plan.setup, base, frame, shift);
  }
}

}  // namespace raymill::reg
