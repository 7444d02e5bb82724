#include "io/pictures/annotate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "io/canvas.hpp"

namespace raymill {
namespace {

enum Ink : std::uint8_t { none, green, black };

void draw(Canvas& marks, const Detection& detection, Index pen) {
  const auto [x, y, width, height, image] = detection.box;
  for (const Index top : {y, y + height - pen}) marks.fill({x, top, width, pen}, green);
  for (const Index left : {x, x + width - pen}) marks.fill({left, y, pen, height}, green);
  const std::string score = fmt::format("{:.2f}", detection.score);
  marks.fill({x, y, (std::ssize(score) * Canvas::letter_width + 1) * pen, (Canvas::letter_height + 2) * pen}, green);
  marks.label(x + pen, y + pen, score, pen, black);
}

}  // namespace

Picture annotated(const Picture& picture, std::span<const Detection> detections) {
  Canvas marks(picture.width, picture.height, none);
  const Index pen = 1 + std::min(picture.width, picture.height) / 600;
  for (const Detection& detection : std::views::reverse(detections)) draw(marks, detection, pen);

  const Index pixels = picture.width * picture.height;
  Picture result{picture.width, picture.height, 3, std::make_unique_for_overwrite<std::uint8_t[]>(3 * pixels)};
  const std::uint8_t* const inks = marks.view().data;
  for (Index at = 0; at < pixels; ++at) {
    for (Index channel = 0; channel < 3; ++channel) {
      const std::uint8_t own = picture.pixels[picture.channels == 1 ? at : 3 * at + channel];
      result.pixels[3 * at + channel] = inks[at] == none ? own : inks[at] == green && channel == 1 ? 255 : 0;
    }
  }
  return result;
}

}  // namespace raymill
