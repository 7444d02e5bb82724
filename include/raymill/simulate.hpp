// Scans of a phantom whose line integrals are known exactly.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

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

/// `contrast`: skull 1 and brain 0.2, scaled so that a sixth of the beam passes. `rtk`: skull 2 and brain 1.02, as in
/// RTK's tests; per millimetre in line integrals, and per `scale` in counts, which would otherwise all be zero.
enum class Densities : std::uint8_t { contrast, rtk };

/// A cone-beam scan of the same head, on a circle or along the views of an RTK geometry file.
struct ConeSimulation {
  std::filesystem::path output;    ///< A `.mha` file or a folder of TIFF files. `NAME.xml` is written beside it.
  std::filesystem::path geometry;  ///< It replaces the members from `views` to `tilt`.
  Index columns = 256;
  Index rows = 256;
  double pixel_size = 1;  ///< Millimetres, on the detector.
  Index views = 360;
  AngleSpan angles{0, 360};
  bool endpoint = false;
  double source_distance = 600;      ///< To the axis.
  double detector_distance = 1200;   ///< From the source.
  std::optional<double> center;      ///< The axis, as a column of the middle row. Unset: a centred detector.
  std::optional<double> center_row;  ///< The row that the central ray meets.
  double roll = 0;                   ///< Degrees.
  double tilt = 0;
  std::optional<double> scale;  ///< Millimetres; the head reaches 0.92 of it. Unset: the field of view's radius.
  Densities densities = Densities::contrast;
  DataType type = DataType::float32;  ///< Of line integrals; or uint16, of counts.
  double photons = 30000;
  bool noise = true;  ///< Of counts.
  Index seed = 1;
  bool overwrite = false;
};

struct SimulationReport {
  std::filesystem::path output;
  Shape shape{};  ///< Views, rows, columns.
  DataType type = DataType::uint16;
  std::optional<double> center;  ///< Unset where a geometry file places the axis.
  double skull = 0;  ///< The attenuation of the phantom's shell. Most of its inside has a fifth of that, or RTK's 0.51.
  std::string unit;  ///< `1/mm` or `1/pixel`.
  std::optional<double> scale;     ///< Of a cone-beam phantom.
  std::vector<std::string> recon;  ///< The arguments with which `raymill recon` reads a cone-beam scan.
  double seconds = 0;
};

/// Runs on all cores. Their number does not change the counts.
SimulationReport simulate(const ParallelSimulation& job, const Control& control = {});
SimulationReport simulate(const ConeSimulation& job, const Control& control = {});

/// One line for people, and for a cone-beam scan a second with the command that reconstructs it.
std::string summary(const SimulationReport& report);
std::string to_json(const SimulationReport& report);

}  // namespace raymill
