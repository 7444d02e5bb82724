// Scans of a phantom whose line integrals are known exactly.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "raymill/array.hpp"
#include "raymill/run.hpp"
#include "raymill/scan.hpp"

namespace raymill {

/// A parallel-beam scan of a 3-D Shepp-Logan head that fills the field of view.
struct ParallelSimulation {
  std::filesystem::path output;  ///< A DXchange HDF5 file.
  Index columns = 512;
  Index rows = 16;
  Index views = 900;
  AngleSpan angles;
  bool endpoint = false;
  std::optional<double> center;      ///< The axis, as a detector column. Unset: the middle.
  std::optional<double> pixel_size;  ///< Millimetres. It is recorded, and changes no count.
  double photons = 30000;            ///< In the brightest pixel of a flat.
  bool noise = true;
  Index seed = 1;
  Index flat_frames = 10;
  Index dark_frames = 10;
  double unevenness = 0.2;           ///< The fraction by which flats and darks vary across the detector.
  DataType type = DataType::uint16;  ///< Or float32.
  bool gzip = false;
  bool overwrite = false;
};

struct SimulationReport {
  std::filesystem::path output;
  Shape shape{};  ///< Views, rows, columns.
  DataType type = DataType::uint16;
  double center = 0;
  double skull = 0;  ///< The attenuation of the phantom's shell. Most of its inside has a fifth of that.
  std::string unit;  ///< `1/mm` or `1/pixel`.
  double seconds = 0;
};

/// Runs on all cores. Their number does not change the counts.
SimulationReport simulate(const ParallelSimulation& job, const Control& control = {});

/// One line for people.
std::string summary(const SimulationReport& report);
std::string to_json(const SimulationReport& report);

}  // namespace raymill
