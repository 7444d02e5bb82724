// Finds how far each frame of a series has moved against a base image, to a fraction of a pixel.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "raymill/engine.hpp"
#include "raymill/options.hpp"
#include "raymill/shift.hpp"

namespace raymill {

enum class Descan : std::uint8_t { none, mean, plane };

struct ScanSize {
  Index columns = 0;
  Index rows = 0;

  bool operator==(const ScanSize&) const = default;
};

struct FrameInput {
  std::filesystem::path path;
  RawOptions raw;
  std::string data_set;  ///< In an HDF5 file. Empty: the only stack of frames there.
  std::optional<Index> channel;
  std::optional<ScanSize> scan;  ///< Unset: what the file says, if anything.
  Index skip = 0;                ///< Frames before the first that counts.
  std::optional<Index> flyback;  ///< Frames to drop after each scan line. Unset: by Merlin's exposure times.
};

struct RegisterJob {
  FrameInput input;
  MatchOptions match;
  std::filesystem::path base;       ///< With neither this nor `base_frame`, the base is built from the frames.
  std::optional<Index> base_frame;  ///< Counted without skipped and flyback frames.
  std::filesystem::path darks;
  std::filesystem::path flats;
  std::filesystem::path mask;
  std::filesystem::path kernel_file;
  Descan descan = Descan::none;
  double scan_rotation = 0;  ///< Degrees by which the shifts are turned, from x towards y.
  bool flip_y = false;       ///< Negates dy, before that.

  // Each output is optional.
  std::filesystem::path output;  ///< A CSV table, or maps.
  std::filesystem::path maps;
  std::filesystem::path picture;
  std::filesystem::path aligned;
  std::filesystem::path mean;
  std::filesystem::path save_base;
  std::filesystem::path save_repaired;
  RunOptions run;
};

struct RegisterReport {
  std::filesystem::path output;
  Shape shape{};  ///< Frames, rows, columns.
  std::optional<ScanSize> scan;
  Recipe recipe = Recipe::precise;
  std::vector<FrameShift> shifts;  ///< One a frame, after descan and rotation.
  Index flagged_frames = 0;
  Index repaired_pixels = 0;
  std::vector<std::string> devices;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;
  std::vector<StageTime> stages;
  double seconds = 0;
};

RegisterReport register_frames(const Engine& engine, const RegisterJob& job, const Control& control = {});

/// The same for frames on the host or a GPU. Of `job.input`, only the scan, skip and flyback apply.
RegisterReport register_frames(const Engine& engine, const ConstArray& frames, const RegisterJob& job,
                               const Control& control = {});

/// Host arrays of the frames' size, but for the kernel. All but the base may be left empty.
struct BaseArrays {
  ConstArray base;    ///< One frame, or several to align and average. Hot pixels are sought here.
  ConstArray darks;   ///< Averaged.
  ConstArray flats;   ///< Averaged.
  ConstArray mask;    ///< Not zero where a pixel is to be ignored.
  ConstArray kernel;  ///< Both images are convolved with it.
};

/// Prepares a base once, for frames that come one or many at a time. Threads may share it.
class Registrar {
 public:
  Registrar(const Engine& engine, const BaseArrays& arrays, const MatchOptions& match = {}, const RunOptions& run = {});
  Registrar(Registrar&&) noexcept;
  Registrar& operator=(Registrar&&) noexcept;
  ~Registrar();

  /// `frames` lie on the host or on the registrar's GPU. There is one of `shifts` for each.
  void measure(const ConstArray& frames, std::span<FrameShift> shifts, const Control& control = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

enum class FrameScene : std::uint8_t { texture, smooth, disc, spots };

/// Frames of one scene under known shifts, of which the first is zero.
struct FrameSimulation {
  std::filesystem::path output;  ///< `.npy`, `.h5`, `.tif` or `.raw`. The shifts go to `NAME.csv` beside it.
  Index columns = 256;
  Index rows = 256;
  Index frames = 100;
  std::optional<ScanSize> scan;  ///< Replaces `frames`; the shifts are then a smooth field rather than random.
  FrameScene scene = FrameScene::texture;
  double max_shift = 8;
  double dose = 100;  ///< Counts a pixel where the scene is 1.
  bool noise = true;
  Index hot_pixels = 0;
  double unevenness = 0;  ///< The standard deviation of the pixels' gain.
  Index seed = 1;
  bool overwrite = false;
};

struct FrameSimulationReport {
  std::filesystem::path output;
  std::filesystem::path truth;
  Shape shape{};
  double seconds = 0;
};

FrameSimulationReport simulate(const FrameSimulation& job, const Control& control = {});

Options options_of(MatchOptions& match);
Options options_of(RegisterJob& job);
Options options_of(FrameSimulation& job);
void validate(const MatchOptions& match);
void validate(const RegisterJob& job);
void validate(const FrameSimulation& job);
std::string to_json(const RegisterJob& job);
std::string to_json(const FrameSimulation& job);

std::string_view name_of(Recipe recipe);
std::string_view name_of(FrameKernel kernel);
std::string_view name_of(Descan descan);
std::string_view name_of(FrameScene scene);
std::string_view name_of(ShiftFlag flag);

std::string summary(const RegisterReport& report);
std::string summary(const FrameSimulationReport& report);
std::string to_json(const RegisterReport& report);
std::string to_json(const FrameSimulationReport& report);

}  // namespace raymill
