// The options of a cone-beam reconstruction. Lengths are millimetres, on RTK's axes: y is the rotation axis.
#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "raymill/array.hpp"

namespace raymill {

enum class Choice : std::uint8_t { automatic, on, off };

/// With neither size nor spacing, the grid covers the field of view at the detector's resolution. With one of them it
/// still covers it. With both it is centred on the origin.
struct GridOptions {
  std::optional<std::array<Index, 3>> size;
  std::optional<std::array<double, 3>> spacing;
  std::optional<std::array<double, 3>> origin;     ///< The centre of the first voxel.
  std::optional<std::array<double, 9>> direction;  ///< By rows; each column is one of the grid's axes.
  std::filesystem::path like;                      ///< A MetaImage whose grid overrides the rest.
};

struct ConeOptions {
  GridOptions grid;
  double hann = 0;    ///< A Hann window along the rows that ends at this share of the Nyquist frequency; 0 for none.
  double hann_y = 0;  ///< The same down the columns.
  double pad = 0;     ///< Continues truncated rows by this share of their width.
  double short_gap = 20;                 ///< Degrees. An orbit with one gap this wide is a short scan.
  Choice displaced = Choice::automatic;  ///< Weights for a detector that is off the axis.

  /// Takes RTK's choices where raymill has its own: pixels are never averaged, only `short_gap` makes a short scan,
  /// a detector counts as displaced sooner, and a count at or below the dark is one count.
  bool as_rtk = false;
};

}  // namespace raymill
