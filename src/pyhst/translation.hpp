// A PyHST file on its way to a job.
#pragma once

#include <fmt/core.h>

#include <map>
#include <set>
#include <string>

#include "pyhst/par_file.hpp"

namespace raymill::pyhst {

inline constexpr Index largest_number = 1'000'000'000;

struct Translation {
  explicit Translation(const ReconJob& given);

  /// Whether the user gave any of these options, which the file then leaves alone.
  [[nodiscard]] bool overrides(std::initializer_list<std::string_view> options) const;

  /// Whether `option` is the file's to set. If so, what comes of it is credited to `key`.
  bool takes(std::string_view option, std::string_view key);

  /// A file that the parameters name. An absolute path that is not there is looked for beside them.
  [[nodiscard]] std::filesystem::path locate(const std::filesystem::path& name) const;

  ParFile par;
  ReconJob job;
  Index binning;  ///< The file counts in pixels of this many of the detector's.
  std::set<std::string, std::less<>> given_options;
  std::map<std::string, std::string> credits;  ///< The origin that stands for each flag.
  std::vector<std::filesystem::path> files;    ///< Those that were read on the way.
  std::vector<std::string> warnings;
  std::vector<std::string> refusals;
};

/// The names of frames, flats and darks, and each view's angle and shift.
void translate_frames(Translation& translation);

/// The rest of the job, once the angles are known.
void translate_settings(Translation& translation);

/// Refuses the features that are on and unsupported, and warns of unknown keys.
void review_features(Translation& translation);

}  // namespace raymill::pyhst
