// How a CT scan is named and described.
#pragma once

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

/// Equal steps from `first` towards `last`, in degrees.
struct AngleSpan {
  double first = 0;
  double last = 180;
};

/// Degrees: those in the input, a span, a text or `.npy` file, or the values themselves.
using Angles = std::variant<std::monostate, AngleSpan, std::filesystem::path, std::vector<double>>;

/// A value given here overrides the input's own.
struct ScanOptions {
  std::filesystem::path input;
  Angles angles;
  bool endpoint = false;  ///< The last view of an `AngleSpan` lies at its end.
  std::filesystem::path flats;
  std::filesystem::path darks;
  std::optional<double> pixel_size;  ///< Millimetres.
  std::optional<Values> values;
  std::optional<Order> order;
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
