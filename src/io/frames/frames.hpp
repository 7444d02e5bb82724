// Opens the frames of a microscope's scan or of a time series.
#pragma once

#include "io/read/listing.hpp"
#include "raymill/registration.hpp"

namespace raymill {

struct FrameStack {
  std::shared_ptr<const Source> source;
  std::string format;
  Paths files;
  std::optional<ScanSize> scan;  ///< Its last lines may lack frames.
  std::string scan_origin;
  Index skip = 0;
  Index flyback = 0;
  bool may_be_ragged = false;  ///< The detector records stray frames, and stops in mid-scan.
  std::vector<std::string> warnings;
};

/// All frames of `input.path`, with what the files say of the scan.
FrameStack open_frames(const FrameInput& input);

/// Leaves the frames that count, by the files' account and the user's.
void select_scan(FrameStack& stack, const FrameInput& input);

bool is_merlin(const std::filesystem::path& path);
FrameStack open_merlin(const Paths& files, const FrameInput& input);

/// The acquisition's XML file, if `path` is one or is the data that one beside it names.
std::optional<std::filesystem::path> empad_settings_of(const std::filesystem::path& path);
FrameStack open_empad(const std::filesystem::path& settings, const FrameInput& input);

/// A data set of two to four dimensions.
FrameStack open_hdf5_frames(const std::filesystem::path& path, std::string data_set);

/// Rows of numbers in a text file, as one frame of float64.
std::shared_ptr<const Source> read_number_grid(const std::filesystem::path& path);

}  // namespace raymill
