// Frames that lie in many files, or in many places of one, as a single source.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/parcel.hpp"
#include "io/raw_array.hpp"

namespace raymill {

/// Consecutive frames in one file.
struct FrameRun {
  std::filesystem::path file;
  RawLayout layout;
  Shape unit{1, 1, 1};

  /// Reads a box of this run, on any thread. Unset where the values are stored just as `layout` says.
  std::function<void(const Box&, const Array&)> decode;

  /// As `PackedSource::pack`, if set.
  std::function<bool(const Box&, const Array&, Parcel&)> pack{};
};

/// All of a source that reads `file`.
FrameRun run_of(const std::shared_ptr<const Source>& source, std::filesystem::path file);

/// Refuses a run of plain values that does not fit in a file of this size.
void require_room(const FrameRun& run, Index file_bytes);

/// Refuses frames that differ in size or type. A file is open only while it is being read.
std::shared_ptr<const Source> frame_series(std::vector<FrameRun> runs);

/// The frames with these numbers, which ascend.
std::shared_ptr<const Source> select_frames(std::shared_ptr<const Source> source, std::span<const Index> numbers);

/// Every `channels`-th column, from column `channel`.
std::shared_ptr<const Source> select_channel(std::shared_ptr<const Source> source, Index channel, Index channels);

}  // namespace raymill
