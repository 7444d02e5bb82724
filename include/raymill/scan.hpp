// How a CT scan is named and described.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "raymill/array.hpp"
#include "raymill/run.hpp"

namespace raymill {

enum class Values : std::uint8_t { counts, transmission, line_integrals };
enum class Order : std::uint8_t { projections, sinograms };
enum class AngleUnit : std::uint8_t { degrees, radians };
enum class ByteOrder : std::uint8_t { little, big };

/// How the source goes round the sample, in the slices as they are shown. `clockwise` negates the angles.
enum class Rotation : std::uint8_t { clockwise, counterclockwise };

/// Equal steps from `first` towards `last`, in degrees.
struct AngleSpan {
  double first = 0;
  double last = 180;
};

/// Degrees: those in the input, a span, a text or `.npy` file, or the values themselves.
using Angles = std::variant<std::monostate, AngleSpan, std::filesystem::path, std::vector<double>>;

/// How far a view's content is displaced, in pixels: towards later columns, and towards later rows.
struct ViewOffset {
  double columns = 0;
  double rows = 0;
};

/// A file without a header that raymill knows: frames of one size, each with bytes to skip around it.
struct RawFrame {
  Index columns = 0;
  Index rows = 0;
  DataType type = DataType::uint16;
};

struct RawOptions {
  std::optional<RawFrame> frame;  ///< Set: the input is raw.
  std::optional<ByteOrder> byte_order;
  std::optional<Index> header;  ///< Bytes at the start of each file.
  std::optional<Index> frame_header;
  std::optional<Index> frame_footer;
};

/// Paths inside an HDF5 file. Empty: where the file's own convention keeps it.
struct DataSetNames {
  std::string entry;  ///< The NXtomo group.
  std::string projections;
  std::string flats;
  std::string darks;
  std::string angles;
  std::string keys;  ///< NXtomo's `image_key`, one a frame of `projections`.
};

/// A cone beam on a plain circle, in millimetres and degrees.
struct CircleOptions {
  std::optional<double> source_distance;    ///< From the source to the axis.
  std::optional<double> detector_distance;  ///< From the source to the detector.
  std::optional<double> center_row;
  std::optional<double> roll;
  std::optional<double> tilt;
};

/// Where the pixels lie in the detector coordinates of an RTK geometry. Axes: column, row, view.
struct ImageOptions {
  std::optional<std::array<double, 3>> origin;
  std::optional<std::array<double, 3>> spacing;
  std::optional<std::array<double, 9>> direction;  ///< By rows.

  /// No option sets it. As in RTK, an image that states no origin starts at 0 instead of being centred, and one that
  /// states no spacing takes that of its TIFF resolution, or 1.
  bool as_rtk = false;
};

/// Flats that were taken together.
struct FlatFiles {
  std::vector<std::filesystem::path> files;
  double view = 0;             ///< When, as a view number: -0.5 is just before the first view.
  std::optional<Index> frame;  ///< The one of their frames to use. Unset: all.
};

/// For programs that name every file themselves; no option sets these. Each file holds one frame or a stack.
struct FileLists {
  std::vector<std::filesystem::path> frames;  ///< In order, in place of `input`.
  std::vector<FlatFiles> flats;               ///< In order, in place of `ScanOptions::flats`.
  std::vector<std::filesystem::path> darks;
  std::vector<Index> views;  ///< The frames, ascending, that are the input's views. Empty: all.
};

/// Angles and geometry describe all of the input's views; these then leave some out. Numbers count from 0.
struct Selection {
  std::optional<Range> projections;
  std::vector<Range> excluded;
  std::vector<Range> excluded_flats;
  std::vector<Range> excluded_darks;
};

/// A value given here overrides the input's own.
struct ScanOptions {
  std::filesystem::path input;
  Angles angles;
  bool endpoint = false;  ///< The last view of an `AngleSpan` lies at its end.
  std::filesystem::path flats;
  std::filesystem::path darks;
  std::optional<double> pixel_size;  ///< Millimetres. For a cone beam, the detector's pitch.
  std::optional<Values> values;
  std::optional<Order> order;

  std::optional<AngleUnit> angle_unit;  ///< Of angles in a file.
  std::optional<Rotation> rotation;
  std::optional<double> flat_level;  ///< Counts in every pixel, in place of flats.
  std::optional<double> dark_level;
  std::optional<Index> channel;    ///< Of images with several values a pixel.
  std::optional<double> energy;    ///< keV.
  std::optional<double> distance;  ///< Millimetres from the sample to the detector.

  std::filesystem::path shifts;          ///< A text or `.npy` file with a `ViewOffset` for each of the input's views.
  std::vector<ViewOffset> shift_values;  ///< The same as values. No option sets them.

  std::filesystem::path geometry;  ///< RTK's XML, or ASTRA's `cone_vec` rows as text or `.npy`.
  CircleOptions circle;
  ImageOptions image;
  Selection selection;
  DataSetNames data_sets;
  RawOptions raw;
  FileLists lists;
};

struct ScanInfo {
  Shape shape{};  ///< Views, rows, columns.
  DataType type = DataType::float32;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;
};

/// What the input holds. Whatever a reconstruction would still need is a warning here, not an error.
ScanInfo inspect(const ScanOptions& options);

}  // namespace raymill
