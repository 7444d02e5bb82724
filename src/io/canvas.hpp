// A grey picture to draw slices and labels on, for `png_of`.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/view.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// In pixels from the top left corner.
struct Rectangle {
  Index x = 0;
  Index y = 0;
  Index width = 0;
  Index height = 0;
};

/// Whatever falls outside the picture is left out.
class Canvas {
 public:
  /// A character's cell at a zoom of 1, with the space after it.
  static constexpr Index letter_width = 6;
  static constexpr Index letter_height = 7;

  Canvas(Index width, Index height, std::uint8_t grey = 0);

  void fill(const Rectangle& area, std::uint8_t grey);

  /// Digits, `.,-+/=:` and letters, which are drawn in lower case. Any other character is a space.
  void label(Index x, Index y, std::string_view text, Index zoom = 1, std::uint8_t grey = 255);

  /// Stretches the first frame of `image` over `area`, from black to white across `window`. Each pixel is the mean of
  /// the values that it covers.
  void draw(const Rectangle& area, View3<const float> image, const ValueRange& window);

  [[nodiscard]] View3<const std::uint8_t> view() const { return {pixels_.data(), 1, height_, width_}; }

 private:
  Index width_;
  Index height_;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace raymill
