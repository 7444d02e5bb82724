// Lays out and draws a volume's preview.
#pragma once

#include <string>
#include <vector>

#include "io/canvas.hpp"

namespace raymill {

inline constexpr Index widest_panel = 640;

struct Panel {
  std::string title;
  std::string extent;  ///< Such as `6.4 x 3.2 mm`.
  View3<const float> image;
  Index width = 0;  ///< As it is shown.
  Index height = 0;
};

/// `samples` of the whole volume, of which there is at least one, give the grey scale and the histogram.
Canvas draw_preview(const std::vector<Panel>& panels, std::vector<float> samples, std::string_view unit);

}  // namespace raymill
