// Three panels: the maps of dy, dx and confidence, or the two shifts over time and their track.
#include <fmt/core.h>

#include <algorithm>

#include "io/canvas.hpp"
#include "io/png.hpp"
#include "jobs/register_outputs.hpp"

namespace raymill {
namespace {

using reg::Image;

constexpr Index panel = 384;
constexpr Index gap = 12;
constexpr Index zoom = 2;
constexpr Index caption = 3 * gap;

/// Of the finite values, without the `tail` at each end.
ValueRange range_of(const Image& map, double tail) {
  std::vector<float> values;
  std::ranges::copy_if(map.values, std::back_inserter(values), [](float value) { return std::isfinite(value); });
  if (values.empty()) return {-1, 1};
  std::ranges::sort(values);
  const auto skipped = Index(tail * double(values.size()));
  const double low = values[skipped];
  const double high = values[values.size() - 1 - skipped];
  return high - low > 1e-3 ? ValueRange{low, high} : ValueRange{low - 0.01, high + 0.01};
}

Rectangle panel_at(Canvas& canvas, Index number, const std::string& title, Index height) {
  const Index x = gap + number * (panel + gap);
  canvas.label(x, gap, title, zoom);
  return {x, caption, panel, height};
}

std::string title_of(std::string_view name, const ValueRange& range) {
  return fmt::format("{} {:.2f} to {:.2f}", name, range.low, range.high);
}

/// Joins the points with lines, from the top left corner at the ranges' low ends. Flagged frames leave a gap.
void plot(Canvas& canvas, const Rectangle& area, const Image& xs, const ValueRange& across, const Image& ys,
          const ValueRange& down) {
  canvas.fill(area, 40);
  const auto place = [](double value, const ValueRange& range) {
    return 4 + (value - range.low) / (range.high - range.low) * (panel - 10);
  };
  const Index dot = xs.values.size() > 2000 ? 1 : 3;
  for (const bool joins : {true, false}) {
    for (std::size_t at = 0; at < xs.values.size(); ++at) {
      const std::size_t from = joins && at > 0 ? at - 1 : at;
      const double x = place(xs.values[from], across);
      const double y = place(ys.values[from], down);
      const double right = place(xs.values[at], across) - x;
      const double lower = place(ys.values[at], down) - y;
      if (!std::isfinite(right + lower)) continue;
      const auto steps = Index(std::hypot(right, lower)) + 1;
      const Index size = joins ? 1 : dot;
      for (Index step = 0; step < steps; ++step) {
        const double part = double(step) / double(steps);
        canvas.fill(
            {area.x + Index(x + part * right) - size / 2, area.y + Index(y + part * lower) - size / 2, size, size},
            joins ? 120 : 255);
      }
    }
  }
}

void draw_track(Canvas& canvas, const Image& dy, const Image& dx) {
  Image frames = dy;
  for (std::size_t at = 0; at < frames.values.size(); ++at) frames.values[at] = float(at);
  const ValueRange y = range_of(dy, 0);
  const ValueRange x = range_of(dx, 0);
  const ValueRange time = range_of(frames, 0);
  plot(canvas, panel_at(canvas, 0, title_of("dy", y), panel), frames, time, dy, {y.high, y.low});
  plot(canvas, panel_at(canvas, 1, title_of("dx", x), panel), frames, time, dx, {x.high, x.low});
  const double side = std::max(y.high - y.low, x.high - x.low);
  const auto centred = [&](const ValueRange& r) {
    return ValueRange{(r.low + r.high - side) / 2, (r.low + r.high + side) / 2};
  };
  plot(canvas, panel_at(canvas, 2, fmt::format("track, {:.2f} px across", side), panel), dx, centred(x), dy,
       centred(y));
}

}  // namespace

std::string png_of_shifts(const RegisterReport& report) {
  std::array maps{map_of(report, [](const FrameShift& shift) { return shift.dy; }),
                  map_of(report, [](const FrameShift& shift) { return shift.dx; }),
                  map_of(report, [](const FrameShift& shift) { return shift.confidence; })};
  const Index rows = maps[0].rows;
  const Index columns = maps[0].columns;
  const Index height = rows == 1 ? panel : std::max<Index>(panel * rows / std::max(rows, columns), 1);
  Canvas canvas(3 * (panel + gap) + gap, caption + height + gap);
  if (rows == 1) draw_track(canvas, maps[0], maps[1]);
  for (Index at = 0; at < 3 && rows > 1; ++at) {
    const ValueRange range = range_of(maps[at], 0.005);
    Rectangle area = panel_at(canvas, at, title_of(std::array{"dy", "dx", "confidence"}[at], range), height);
    area.width = std::max<Index>(panel * columns / std::max(rows, columns), 1);
    std::ranges::replace_if(maps[at].values, [](float value) { return std::isnan(value); }, float(range.low));
    canvas.draw(area, view_as<const float>(maps[at].array()), range);
  }
  return png_of(canvas.view());
}

}  // namespace raymill
