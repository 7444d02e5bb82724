#include "registration/wrapping.hpp"

#include <algorithm>

namespace raymill::reg {
namespace {

constexpr Index reach = 2;

struct Agreement {
  double correlation = 0;
  double pixels = 0;
};

Offset slope_of(ImageView image, Index y, Index x) {
  return {stabilised(image(y + reach, x)) - stabilised(image(y - reach, x)),
          stabilised(image(y, x + reach)) - stabilised(image(y, x - reach))};
}

/// Of the slopes where the images overlap under a whole shift.
Agreement agreement_at(ImageView base, ImageView frame, Index dy, Index dx) {
  double both = 0;
  double of_base = 0;
  double of_frame = 0;
  double pixels = 0;
  for (Index y = std::max<Index>(dy, 0) + reach; y < base.rows + std::min<Index>(dy, 0) - reach; y += 2) {
    for (Index x = std::max<Index>(dx, 0) + reach; x < base.columns + std::min<Index>(dx, 0) - reach; x += 2) {
      const Offset a = slope_of(base, y - dy, x - dx);
      const Offset b = slope_of(frame, y, x);
      both += double(a.y) * b.y + double(a.x) * b.x;
      of_base += double(a.y) * a.y + double(a.x) * a.x;
      of_frame += double(b.y) * b.y + double(b.x) * b.x;
      ++pixels;
    }
  }
  return {both == 0 ? 0 : both / std::sqrt(of_base * of_frame), pixels};
}

}  // namespace

bool may_have_wrapped(const Setup& setup, const FrameShift& shift) {
  const auto overlaps = [](float by, int length, int padded) {
    return std::abs(by) - float(padded - length) > float(length) / 8;
  };
  return shift.flag == ShiftFlag::good &&
         (overlaps(shift.dy, setup.rows, setup.height) || overlaps(shift.dx, setup.columns, setup.width));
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

}  // namespace raymill::reg
