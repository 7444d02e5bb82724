// Looking at scans and results a part at a time, as the viewer does.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "raymill/data.hpp"
#include "raymill/options.hpp"

namespace raymill {

enum class Content : std::uint8_t { automatic, scan, volume };

struct ViewJob {
  ReconJob recon;  ///< The input, and the settings that the page starts from.
  Content content = Content::automatic;
  int port = 0;                                ///< 0 takes any that is free.
  std::vector<std::filesystem::path> allowed;  ///< Folders to use besides those of the paths in `recon`.
};

Options options_of(ViewJob& job);
std::string_view name_of(Content content);

/// Is shown each file that an input leads to, through HDF5's links too, before its values are handed out.
/// It throws to refuse one. Threads may call it at once.
using FileCheck = std::function<void(const std::filesystem::path&)>;

struct StoredVolume {
  ArrayReader values;                               ///< As float32, in `unit`, whatever the stored type.
  std::optional<std::array<double, 3>> voxel_size;  ///< Millimetres between slices, rows and columns.
  std::string unit;
  Index first_slice = 0;
  std::vector<std::string> layers;  ///< For shift maps, the name of each slice.
  std::vector<Fact> facts;
};

/// Whether raymill's metadata or the format shows a volume or shifts, as opposed to a scan.
bool is_result(const ScanOptions& input, const FileCheck& check);

/// Opens any volume that raymill writes, a table or maps of shifts, or another stack of images. Of `input` it uses the
/// path, `raw`, `channel`, `pixel_size` and the projections' data set.
StoredVolume open_volume(const ScanOptions& input, const FileCheck& check);

struct ScanOutline {
  ScanInfo info;
  std::vector<std::string> missing;  ///< What a reconstruction would still need.
  bool is_bare = false;              ///< No flats, darks, geometry or given angles: it may be no scan at all.
  bool is_cone = false;
  std::vector<double> angles;    ///< Degrees. Empty for a cone beam.
  std::optional<double> center;  ///< Where the job or the input states one.
  std::optional<double> energy;
  std::optional<double> distance;
  std::optional<double> pixel_size;
};

/// A slice or a sinogram.
struct Plane {
  Index rows = 0;
  Index columns = 0;
  std::shared_ptr<const float[]> values;
  std::string unit;
  std::optional<double> pixel_size;  ///< Millimetres.
  std::vector<std::string> devices;
  std::vector<std::string> warnings;
};

/// A scan that stays open, and keeps the rows that it last used in memory, both as stored and as corrected.
/// The jobs that it is given are its `job()` with any other centre, steps, filter, energy, distance or pixel size.
/// Threads may share it; slices and sinograms are made one at a time.
class OpenScan {
 public:
  OpenScan(const Engine& engine, const ReconJob& job, const FileCheck& check);
  OpenScan(const OpenScan&) = delete;
  OpenScan& operator=(const OpenScan&) = delete;
  ~OpenScan();

  /// With what a PyHST file adds.
  [[nodiscard]] const ReconJob& job() const;
  [[nodiscard]] const ScanOutline& outline() const;

  /// As float32, with no correction.
  [[nodiscard]] ArrayReader projections() const;

  /// How many `slice` takes: the detector's rows, or the steps of a cone beam's grid.
  [[nodiscard]] Index slices(const ReconJob& job) const;

  /// What `Engine::reconstruct` gives for that one slice, as float32. The job must state the centre.
  Plane slice(const ReconJob& job, Index number, const Control& control = {});

  /// A detector row of every view, as `correct` gives it.
  Plane sinogram(const ReconJob& job, Index row, const Control& control = {});

  [[nodiscard]] CenterReport find_center(const ReconJob& job, const Control& control = {}) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace raymill
