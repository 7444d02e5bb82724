// The job of RTK's `rtkfdk` program. Members have its flags' names and defaults; docs/rtkfdk.md gives their meaning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "raymill/recon.hpp"

namespace raymill {

enum class Hardware : std::uint8_t { cpu, cuda };

/// Lists run x, y, z, which for projections is column, row, view. An empty one was not given.
struct RtkProjections {
  std::filesystem::path path;
  std::optional<std::string> regexp;
  bool nsort = false;
  Index submatch = 0;
  Index component = 0;
  std::vector<double> neworigin;
  std::vector<double> newspacing;
  std::vector<double> newdirection;
  std::vector<Index> lowercrop;
  std::vector<Index> uppercrop;
  std::vector<Index> radius;
  double multiplier = 1;
  std::vector<Index> binning;
  double spr = 0;
  std::optional<double> nonneg;
  double airthres = 32000;
  std::optional<double> i0;
  double idark = 0;
  bool nolineint = false;
  std::vector<double> wpc;
};

struct RtkVolume {
  std::vector<Index> size;
  std::vector<Index> dimension;
  std::vector<double> spacing;
  std::vector<double> origin;
  std::optional<std::array<double, 9>> direction;
  std::filesystem::path like;
};

struct RtkFdkJob {
  std::filesystem::path geometry;
  std::filesystem::path output;
  RtkProjections projections;
  RtkVolume volume;
  bool nodisplaced = false;
  double short_gap = ConeOptions().short_gap;
  double pad = 0;
  double hann = 0;
  double hann_y = 0;
  std::optional<Hardware> hardware;  ///< Unset: as `run.devices` says.

  // These only shape RTK's use of memory, and are ignored.
  bool lowmem = false;
  Index divisions = 1;
  Index subsetsize = 16;

  // Motion compensation, which is refused.
  std::filesystem::path signal;
  std::filesystem::path dvf;

  // raymill's own. The output is always replaced.
  Precision precision = Precision::standard;
  bool dry_run = false;
  RunOptions run;
};

}  // namespace raymill
