// CT reconstruction: the job and its report.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "raymill/array.hpp"
#include "raymill/cone.hpp"
#include "raymill/parallel.hpp"
#include "raymill/run.hpp"
#include "raymill/scan.hpp"
#include "raymill/steps.hpp"

namespace raymill {

enum class Method : std::uint8_t { automatic, fourier, direct };
enum class Filter : std::uint8_t { ramp, shepp_logan, cosine, hann, hamming, parzen };
enum class Padding : std::uint8_t { edge, zero };
enum class Precision : std::uint8_t { standard, high };

/// The attenuation that an integer volume's least and greatest codes stand for.
struct ValueRange {
  double low = 0;
  double high = 0;
};

struct ReconJob {
  ScanOptions scan;
  std::filesystem::path output;  ///< The extension picks the format; without one, a folder of TIFF slices.
  std::optional<double> center;  ///< The axis, as a detector column. Unset: the middle.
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
  RunOptions run;
};

/// A scan in memory, as (view, row, column). Flats and darks may be left empty.
struct ScanArrays {
  ConstArray projections;
  ConstArray flats{};
  ConstArray darks{};
};

struct ReconReport {
  std::filesystem::path output;
  Shape shape{};
  DataType type = DataType::float32;
  std::string unit;  ///< `1/mm` or `1/pixel`.
  std::string method;
  std::optional<ValueRange> range;
  std::vector<std::string> devices;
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
