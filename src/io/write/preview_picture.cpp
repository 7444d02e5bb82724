#include "io/write/preview_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace raymill {
namespace {

constexpr Index margin = 16;
constexpr Index zoom = 2;
constexpr Index line_height = zoom * Canvas::letter_height + 8;
constexpr Index least_histogram_height = 200;

constexpr std::uint8_t paper = 24;
constexpr std::uint8_t frame_grey = 72;
constexpr std::uint8_t faint_grey = 150;
constexpr std::uint8_t bright_grey = 230;

Index width_of(std::string_view text) { return zoom * (Canvas::letter_width * std::ssize(text) - 1); }

/// Leaves out a thousandth of the values at each end, so that a few bright voxels do not darken the rest.
ValueRange window_of(std::vector<float>& samples) {
  const auto ranked = [&](Index rank) {
    std::ranges::nth_element(samples, samples.begin() + rank);
    return double(samples[rank]);
  };
  for (const Index spared : {std::ssize(samples) / 1000, Index{0}}) {
    const ValueRange window{ranked(spared), ranked(std::ssize(samples) - 1 - spared)};
    if (window.low < window.high) return window;
  }
  const double half_width = samples[0] == 0 ? 1 : std::abs(samples[0]);
  return {samples[0] - half_width, samples[0] + half_width};
}

void draw_titles(Canvas& canvas, const Rectangle& area, std::string_view title, std::string_view note) {
  canvas.label(area.x, area.y, title, zoom, bright_grey);
  canvas.label(area.x + area.width - width_of(note), area.y, note, zoom, faint_grey);
}

void draw_frame(Canvas& canvas, const Rectangle& inside) {
  canvas.fill({inside.x - 1, inside.y - 1, inside.width + 2, inside.height + 2}, frame_grey);
  canvas.fill(inside, 0);
}

void draw_panel(Canvas& canvas, const Rectangle& area, const Panel& panel, const ValueRange& window) {
  draw_titles(canvas, area, panel.title, panel.extent);
  const Rectangle inside{area.x + (area.width - panel.width) / 2, area.y + line_height, panel.width, panel.height};
  draw_frame(canvas, inside);
  canvas.draw(inside, panel.image, window);
}

void draw_bars(Canvas& canvas, const Rectangle& area, const std::vector<float>& samples, const ValueRange& window) {
  constexpr Index bins = 128;
  std::array<double, bins> counts{};
  for (const float value : samples) {
    const double share = (value - window.low) / (window.high - window.low);
    if (share >= 0 && share <= 1) ++counts[std::min(Index(share * bins), bins - 1)];
  }
  draw_frame(canvas, area);
  const double tallest = 1.05 * std::log1p(std::ranges::max(counts));
  for (Index bin = 0; bin < bins; ++bin) {
    const Index height = std::lround(double(area.height) * std::log1p(counts[bin]) / tallest);
    const Index left = bin * area.width / bins;
    canvas.fill({area.x + left, area.y + area.height - height, (bin + 1) * area.width / bins - left, height},
                faint_grey);
  }
}

void draw_histogram(Canvas& canvas, const Rectangle& area, const std::vector<float>& samples, const ValueRange& window,
                    std::string_view unit) {
  constexpr Index ramp_height = 14;
  draw_titles(canvas, area, "histogram", "log counts");
  const Index text_top = area.y + area.height - zoom * Canvas::letter_height;
  const Rectangle ramp{area.x, text_top - 8 - ramp_height, area.width, ramp_height};
  draw_bars(canvas, {area.x, area.y + line_height, area.width, ramp.y - 1 - area.y - line_height}, samples, window);
  draw_frame(canvas, ramp);
  for (Index x = 0; x < ramp.width; ++x) {
    canvas.fill({ramp.x + x, ramp.y, 1, ramp.height}, std::uint8_t(255 * x / (ramp.width - 1)));
  }
  const std::string high = fmt::format("{:.3g}", window.high);
  canvas.label(area.x, text_top, fmt::format("{:.3g}", window.low), zoom, bright_grey);
  canvas.label(area.x + (area.width - width_of(unit)) / 2, text_top, unit, zoom, faint_grey);
  canvas.label(area.x + area.width - width_of(high), text_top, high, zoom, bright_grey);
}

}  // namespace

Canvas draw_preview(const std::vector<Panel>& panels, std::vector<float> samples, std::string_view unit) {
  Index width = 2 * widest_panel / 3;
  for (const Panel& panel : panels) {
    width = std::max({width, panel.width, width_of(panel.title) + margin + width_of(panel.extent)});
  }
  // Each part goes to the shorter of two columns, so that a thin volume leaves no holes.
  std::array<Index, 2> bottoms{margin, margin};
  const auto place = [&](Index height) {
    const Index column = bottoms[1] < bottoms[0] ? 1 : 0;
    const Index top = std::exchange(bottoms[column], bottoms[column] + height + margin);
    return Rectangle{margin + column * (width + margin), top, width, height};
  };
  std::vector<Rectangle> areas(panels.size());
  std::ranges::transform(panels, areas.begin(), [&](const Panel& panel) { return place(line_height + panel.height); });
  const Rectangle histogram = place(std::max(least_histogram_height, std::abs(bottoms[0] - bottoms[1]) - margin));

  Canvas canvas(2 * width + 3 * margin, std::ranges::max(bottoms), paper);
  const ValueRange window = window_of(samples);
  for (std::size_t i = 0; i < panels.size(); ++i) draw_panel(canvas, areas[i], panels[i], window);
  draw_histogram(canvas, histogram, samples, window, unit);
  return canvas;
}

}  // namespace raymill
