// What the reader of a scan format finds, before the user's options are applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/scan.hpp"
#include "io/stored_array.hpp"

namespace raymill {

template <class T>
struct Found {
  T value;
  std::string origin;
};

enum class Field : std::uint8_t { flats, darks };

/// Flats or darks: frames, one level for every pixel, or neither.
struct FoundField {
  std::optional<StoredArray> frames;
  std::optional<Found<double>> level;
  std::vector<FlatSeries> series;
};

/// A scanner's own description of its cone beam, in millimetres and degrees. See `Circle`.
struct FoundCircle {
  std::optional<Found<double>> source_distance;
  std::optional<Found<double>> detector_distance;
  std::optional<Found<double>> center;  ///< The column that faces the source.
  std::optional<Found<double>> center_row;
  std::optional<Found<double>> roll;
  std::optional<Found<double>> tilt;
  std::optional<Found<double>> axis_offset;  ///< From the ray to that column, towards later columns.
  std::optional<Found<double>> axis_tilt;    ///< Of source and detector together, in the sense of `tilt`.
};

/// A reader leaves out what the options replace, so that a fault there does no harm.
struct FoundScan {
  Found<std::string> format;
  StoredArray projections;  ///< From `as_projections`.
  FoundField flats;
  FoundField darks;
  bool ignores_fields = false;                       ///< It has flats or darks, but the values are not counts.
  std::optional<Found<std::vector<double>>> angles;  ///< Degrees, before `rotation` is applied.
  std::optional<Found<double>> pixel_size;           ///< Millimetres.
  std::optional<double> row_pitch;                   ///< Where a scanner states it apart from `pixel_size`.
  std::optional<Found<Values>> values;
  bool follows_rtk = false;  ///< Unless told, floats are line integrals, and the open beam is an integer's maximum.
  std::optional<Found<Rotation>> rotation;
  std::optional<Found<double>> energy;    ///< keV.
  std::optional<Found<double>> distance;  ///< Millimetres.
  std::optional<FoundCircle> circle;
  std::vector<std::filesystem::path> files;  ///< Others that were read.
  std::vector<Fact> facts;                   ///< Beyond those that every scan has.
  std::vector<std::string> warnings;
  std::vector<std::string> missing;

  FoundField& field(Field which) { return which == Field::flats ? flats : darks; }
};

inline double middle_of(Index count) { return static_cast<double>(count - 1) / 2; }

inline const char* word_for(Field field) { return field == Field::flats ? "flats" : "darks"; }

/// Whether flats and darks apply, as far as the options say.
inline bool may_be_counts(const ScanOptions& options) {
  return options.values.value_or(Values::counts) == Values::counts;
}

/// Whether the input's own flats, or darks, are to be used.
inline bool wants(const ScanOptions& options, Field field) {
  const bool is_replaced = field == Field::flats
                               ? !options.flats.empty() || !options.lists.flats.empty() || options.flat_level
                               : !options.darks.empty() || !options.lists.darks.empty() || options.dark_level;
  return may_be_counts(options) && !is_replaced;
}

inline bool wants_angles(const ScanOptions& options) {
  return std::holds_alternative<std::monostate>(options.angles) && options.geometry.empty();
}

inline bool asks_for_cone_beam(const ScanOptions& options) {
  return !options.geometry.empty() || options.circle.source_distance || options.circle.detector_distance;
}

}  // namespace raymill
