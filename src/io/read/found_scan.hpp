// What the reader of a scan format finds, before the user's options are applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/stored_array.hpp"

namespace raymill {

template <class T>
struct Found {
  T value;
  std::string origin;
};

/// Flats or darks: frames, one level for every pixel, or neither.
struct FoundField {
  std::optional<StoredArray> frames;
  std::optional<Found<double>> level;
};

/// A reader leaves out what the options replace, so that a fault there does no harm.
struct FoundScan {
  Found<std::string> format;
  StoredArray projections;  ///< From `as_projections`.
  FoundField flats;
  FoundField darks;
  bool ignores_fields = false;                       ///< It has flats or darks, but the values are not counts.
  std::optional<Found<std::vector<double>>> angles;  ///< Degrees.
  std::optional<Found<double>> pixel_size;           ///< Millimetres.
  std::optional<Found<Values>> values;
  std::vector<std::string> warnings;
};

/// Whether flats and darks apply, as far as the options say.
inline bool may_be_counts(const ScanOptions& options) {
  return options.values.value_or(Values::counts) == Values::counts;
}

}  // namespace raymill
