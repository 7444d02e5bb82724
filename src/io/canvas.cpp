#include "io/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/words.hpp"

namespace raymill {
namespace {

struct Glyphs {
  std::string_view characters;
  std::array<std::string_view, Canvas::letter_height> rows;
};

constexpr std::array<Glyphs, 3> font{{
    {"0123456789.,-+/=:",
     {
         " ###    #    ###  ####     #  #####  ###  #####  ###   ###                              #            ",
         "#   #  ##   #   #     #   ##  #     #         # #   # #   #                     #       #        ##  ",
         "#  ##   #       #     #  # #  ####  #        #  #   # #   #                     #      #  #####  ##  ",
         "# # #   #      #   ###  #  #      # ####    #    ###   ####              ###  #####   #              ",
         "##  #   #     #       # #####     # #   #   #   #   #     #        ##           #    #    #####  ##  ",
         "#   #   #    #        #    #  #   # #   #   #   #   #     #  ##     #           #   #            ##  ",
         " ###   ###  ##### ####     #   ###   ###    #    ###   ###   ##    #                #                ",
     }},
    {"abcdefghijklm",
     {
         "      #               #         ###       #       #      #  #      ##        ",
         "      #               #        #          #                 #       #        ",
         " ###  ####   ####  ####  ###  ####   #### ####   ##     ##  #  #    #   #### ",
         "    # #   # #     #   # #   #  #    #   # #   #   #      #  # #     #   # # #",
         " #### #   # #     #   # #####  #     #### #   #   #      #  ###     #   # # #",
         "#   # #   # #     #   # #      #        # #   #   #   #  #  #  #    #   # # #",
         " #### ####   ####  ####  ####  #    ####  #   #  ###   ##   #   #  ###  # # #",
     }},
    {"nopqrstuvwxyz",
     {
         "                                     #                                       ",
         "                                     #                                       ",
         "####   ###  ####   #### # ###  #### ####  #   # #   # #   # #   # #   # #####",
         "#   # #   # #   # #   # ##    #      #    #   # #   # #   #  # #  #   #    # ",
         "#   # #   # ####   #### #      ###   #    #   # #   # # # #   #    ####   #  ",
         "#   # #   # #         # #         #  #    #   #  # #  # # #  # #      #  #   ",
         "#   #  ###  #         # #     ####    ###  ####   #    # #  #   #  ###  #####",
     }},
}};

bool is_inked(char character, Index x, Index y) {
  return std::ranges::any_of(font, [&](const Glyphs& glyphs) {
    const std::size_t place = glyphs.characters.find(character);
    return place != std::string_view::npos && glyphs.rows[y][place * Canvas::letter_width + x] == '#';
  });
}

/// The values, of `count`, under one of `pixels` pixels. There is at least one.
Range covered_by(Index pixel, Index pixels, Index count) {
  const Index begin = pixel * count / pixels;
  return {begin, std::max(begin + 1, (pixel + 1) * count / pixels)};
}

double mean_of(View3<const float> image, const Range& rows, const Range& columns) {
  double sum = 0;
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index column = columns.begin; column < columns.end; ++column) sum += image(0, row, column);
  }
  return sum / double(rows.size() * columns.size());
}

}  // namespace

Canvas::Canvas(Index width, Index height, std::uint8_t grey)
    : width_(width), height_(height), pixels_(width * height, grey) {}

void Canvas::fill(const Rectangle& area, std::uint8_t grey) {
  const Range rows = intersect({area.y, area.y + area.height}, Range{0, height_});
  const Range columns = intersect({area.x, area.x + area.width}, Range{0, width_});
  for (Index row = rows.begin; row < rows.end && columns.size() > 0; ++row) {
    std::fill_n(pixels_.begin() + row * width_ + columns.begin, columns.size(), grey);
  }
}

void Canvas::label(Index x, Index y, std::string_view text, Index zoom, std::uint8_t grey) {
  for (const char character : lower_case(std::string(text))) {
    for (Index row = 0; row < letter_height; ++row) {
      for (Index column = 0; column < letter_width - 1; ++column) {
        if (is_inked(character, column, row)) fill({x + column * zoom, y + row * zoom, zoom, zoom}, grey);
      }
    }
    x += letter_width * zoom;
  }
}

void Canvas::draw(const Rectangle& area, View3<const float> image, const ValueRange& window) {
  for (Index y = 0; y < area.height; ++y) {
    const Range rows = covered_by(y, area.height, image.rows);
    for (Index x = 0; x < area.width; ++x) {
      const double value = mean_of(image, rows, covered_by(x, area.width, image.columns));
      const double share = (value - window.low) / (window.high - window.low);
      fill({area.x + x, area.y + y, 1, 1}, share > 0 ? std::uint8_t(std::lround(255 * std::min(share, 1.0))) : 0);
    }
  }
}

}  // namespace raymill
