#include "io/read/images/images.hpp"

#include "core/fail.hpp"
#include "io/many_files.hpp"
#include "io/npy.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

void require_channel(const ImageFile& file, const ImageFile& first, const fs::path& path, std::optional<Index> wanted) {
  if (file.channels != first.channels || file.is_interleaved != first.is_interleaved) {
    reject("{} does not store its {} channels as the first file does its {}", path.string(), file.channels,
           first.channels);
  }
  if (file.channels == 1) return;  // Grey flats may go with colour projections.
  if (!wanted) {
    reject("{} has {} values a pixel; choose one with --channel, from 0", path.string(), file.channels);
  }
  if (*wanted < 0 || *wanted >= file.channels) {
    reject("--channel is {}, but {} has channels 0 to {}", *wanted, path.string(), file.channels - 1);
  }
}

}  // namespace

ImageFile read_raw_frames(const File& file, const ScanOptions& options) {
  const RawOptions& raw = options.raw;
  const Index header = raw.header.value_or(0);
  const Index gap = raw.frame_header.value_or(0) + raw.frame_footer.value_or(0);
  RawLayout layout{{1, raw.frame->rows, raw.frame->columns},
                   raw.frame->type,
                   header + raw.frame_header.value_or(0),
                   raw.byte_order == ByteOrder::big,
                   gap};
  const Index frame_bytes = checked_bytes(layout.shape, layout.type, "--raw") + gap;
  const Index bytes = file.size() - header;
  if (bytes <= 0 || bytes % frame_bytes != 0) {
    reject("{} has {} bytes, which is not a header of {} and whole frames of {}; check --raw and --raw-header",
           file.path().string(), file.size(), header, frame_bytes);
  }
  layout.shape[0] = bytes / frame_bytes;
  return {.runs = {{file.path(), layout}}};
}

ImageFile read_npy_frames(const File& file, const ScanOptions& /*options*/) {
  const auto [layout, rank, line] = npy_layout(file);
  const FrameRun run{file.path(), layout};
  require_room(run, file.size());
  return {.runs = {run}, .layout = "contiguous", .rank = rank};
}

StoredArray open_images(std::span<const fs::path> paths, ReadHeaders read_headers, const ScanOptions& options) {
  std::vector<ImageFile> files(paths.size());
  for_each_file(std::ssize(paths), [&](Index at) { files[at] = read_headers(File::open(paths[at]), options); });
  const ImageFile& first = files.at(0);
  StoredArray array{.origin = paths.front().string(),
                    .layout = first.layout + (first.runs.at(0).layout.big_endian ? ", big-endian" : ""),
                    .files = {paths.begin(), paths.end()},
                    .grid = first.grid,
                    .has_spacing = first.has_spacing};
  std::vector<FrameRun> runs;
  for (std::size_t index = 0; index < files.size(); ++index) {
    require_channel(files[index], first, paths[index], options.channel);
    for (FrameRun& run : files[index].runs) {
      if (run.file.native() != paths[index].native()) array.files.push_back(run.file);
      runs.push_back(std::move(run));
    }
  }
  array.source = frame_series(std::move(runs));
  if (first.channels > 1) {
    if (first.is_interleaved) array.source = select_channel(array.source, *options.channel, first.channels);
    array.layout += fmt::format(", channel {} of {}", *options.channel, first.channels);
  }
  if (paths.size() == 1) {
    array.rank = first.rank.value_or(array.source->shape()[0] == 1 ? 2 : 3);
  } else {
    array.origin += " to " + paths.back().filename().string();
    array.layout += fmt::format(", in {} files", paths.size());
  }
  return array;
}

}  // namespace raymill
