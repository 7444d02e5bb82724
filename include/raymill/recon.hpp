// CT reconstruction: the job and its report.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "raymill/array.hpp"
#include "raymill/choices.hpp"
#include "raymill/cone.hpp"
#include "raymill/parallel.hpp"
#include "raymill/run.hpp"
#include "raymill/scan.hpp"
#include "raymill/steps.hpp"

namespace raymill {

/// The attenuation that an integer volume's least and greatest codes stand for.
struct ValueRange {
  double low = 0;
  double high = 0;
};

struct ReconJob {
  ScanOptions scan;
  std::filesystem::path output;  ///< The extension picks the format; without one, a folder of TIFF slices.
  std::optional<double> center;  ///< The axis, as a detector column. Unset: the input's own, or else found.
  bool find_center = false;      ///< Finds it even where the input states one.
  std::optional<Range> rows;     ///< Parallel beam: detector rows. Cone beam: slices of the grid.
  StepOptions steps;
  Method method = Method::automatic;
  Filter filter = Filter::ramp;
  std::optional<Padding> padding;  ///< Unset: edge for parallel beam, zero for cone beam.
  int oversample = 1;
  ParallelOptions parallel;
  ConeOptions cone;
  bool mask = false;            ///< Zeroes the voxels that some view does not see.
  bool per_centimetre = false;  ///< No option sets it. PyHST's unit, for parallel beam with a known pixel size.
  Precision precision = Precision::standard;
  DataType type = DataType::float32;  ///< Of the output: float32, float16, uint16 or uint8.
  std::optional<ValueRange> range;    ///< For integer output. Unset: taken from sampled slices.
  bool dry_run = false;               ///< Check and plan, but write nothing.
  std::filesystem::path preview;      ///< A PNG of three slices and a histogram. Not made for arrays.
  RunOptions run;

  /// The options that were set by name. They override a PyHST file even with their default value, as others do only
  /// with another.
  std::set<std::string, std::less<>> stated;
};

/// A scan in memory, as (view, row, column). Flats and darks may be left empty.
struct ScanArrays {
  ConstArray projections;
  ConstArray flats{};
  ConstArray darks{};
};

/// What the search for the axis found.
struct CenterEstimate {
  double column = 0;       ///< In the detector's middle row, to a hundredth of a pixel.
  double uncertainty = 0;  ///< Its standard error, in pixels.
  double confidence = 0;   ///< From 0.5 to 1; with less, the job stops. It is no probability.

  std::optional<double> slope;  ///< Parallel beam: a clear tilt, as `center_slope` takes it.
  std::optional<double> roll;   ///< Cone beam: degrees, where they clearly differ from the geometry's.
  bool reversed = false;        ///< Cone beam: the scan clearly turns against its angles.
};

struct ReconReport {
  std::filesystem::path output;
  Shape shape{};
  DataType type = DataType::float32;
  std::string unit;  ///< `1/mm` or `1/pixel`.
  std::string method;
  std::optional<ValueRange> range;
  double center = 0;
  std::optional<CenterEstimate> center_estimate;  ///< Unset where the centre was stated.
  std::vector<std::string> devices;
  std::vector<DeviceWork> device_work;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;

  Index dead_pixels = 0;       ///< Detector pixels whose flat is no brighter than their dark.
  Index repaired_samples = 0;  ///< Dead, NaN or infinite samples, replaced from their neighbours.
  Index clipped_samples = 0;   ///< Samples with no signal, raised to a transmission of 1e-6.
  Index clipped_voxels = 0;    ///< Voxels beyond what the output's type holds.

  double seconds = 0;
  std::vector<StageTime> stages;
  std::string bottleneck;  ///< The name of the stage that took longest.
};

/// One line for people.
std::string summary(const ReconReport& report);
std::string to_json(const ReconReport& report);

}  // namespace raymill
