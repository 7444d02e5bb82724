#include "jobs/sweep_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "device/cpu/team.hpp"
#include "io/canvas.hpp"
#include "io/png.hpp"
#include "io/write/statistics.hpp"
#include "io/write/tiff_header.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "center_";
constexpr std::string_view sheet_name = "contact-sheet.png";

std::vector<std::string> labels_of(std::span<const double> centers) {
  const bool fine = std::ranges::any_of(centers, [](double center) { return std::llround(center * 1e3) % 10 != 0; });
  std::vector<std::string> labels;
  for (const double center : centers) labels.push_back(fmt::format("{:.{}f}", center, fine ? 3 : 2));
  return labels;
}

/// Another program's file with a name like ours is not one, nor is a renamed copy.
bool is_sweep_slice(const fs::path& path) {
  const std::string stem = path.stem();
  std::error_code unreachable;
  if (!stem.starts_with(prefix) || stem.find_first_not_of("0123456789.-", prefix.size()) != std::string::npos ||
      path.extension() != ".tif" || !fs::is_regular_file(path, unreachable)) {
    return false;
  }
  return is_our_tiff(File::open(path).head(64));
}

Destination checked_destination(const fs::path& folder, const std::vector<std::string>& labels,
                                std::span<const VolumeInfo> volumes, bool overwrite, std::span<const fs::path> inputs) {
  Destination destination = folder_destination(folder, 0);
  // Padded, so that the names sort as the centres do.
  for (const std::string& label : labels) {
    destination.files.push_back(
        fmt::format("{}{:0>{}}.tif", prefix, label, label[0] == '-' ? 0 : labels.back().size()));
  }
  destination.files.emplace_back(sheet_name);
  for (const VolumeInfo& volume : volumes) destination.bytes += count_of(volume.shape) * Index{sizeof(float)};
  destination.is_leftover = is_sweep_slice;
  check_destination(destination, overwrite, inputs);
  return destination;
}

}  // namespace

SweepFiles::SweepFiles(const fs::path& folder, std::span<const double> centers, std::span<const VolumeInfo> volumes,
                       bool overwrite, std::span<const fs::path> inputs)
    : folder_(folder),
      volumes_(volumes),
      labels_(labels_of(centers)),
      staging_(checked_destination(folder, labels_, volumes, overwrite, inputs), overwrite),
      across_(Index(std::ceil(std::sqrt(double(centers.size()))))),
      shown_(volumes[0].shape) {
  constexpr Index widest_sheet = 4096;
  for (const VolumeInfo& volume : volumes) {
    shown_ = {1, std::min(shown_[1], volume.shape[1]), std::min(shown_[2], volume.shape[2])};
  }
  const Index block = ceil_div(std::max(shown_[1], shown_[2]), widest_sheet / across_);
  tile_ = {1, ceil_div(shown_[1], block), ceil_div(shown_[2], block)};
}

Index SweepFiles::bytes_held() const { return across_ * across_ * count_of(tile_) * Index{sizeof(float) + 2}; }

void SweepFiles::add(Index number, const View3<const float>& slice) {
  const std::string header = tiff_slice_header(volumes_[number]);
  File file = File::create(staging_.file(number));
  file.write(0, header);
  file.write(std::ssize(header),
             {reinterpret_cast<const char*>(slice.data), slice.rows * slice.columns * sizeof(float)});
  file.close();

  std::call_once(has_tiles_, [&] { tiles_.resize(labels_.size() * count_of(tile_)); });
  const View3<float> tiles{tiles_.data(), std::ssize(labels_), tile_[1], tile_[2]};
  const auto block = [&](int axis, Index at, Index size) {
    const Index first = (size - shown_[axis]) / 2;
    return Range{first + at * shown_[axis] / tile_[axis], first + (at + 1) * shown_[axis] / tile_[axis]};
  };
  for (Index y = 0; y < tiles.rows; ++y) {
    for (Index x = 0; x < tiles.columns; ++x) {
      const Range rows = block(1, y, slice.rows);
      const Range columns = block(2, x, slice.columns);
      double sum = 0;
      for (Index row = rows.begin; row < rows.end; ++row) {
        for (Index column = columns.begin; column < columns.end; ++column) sum += slice(0, row, column);
      }
      tiles(number, y, x) = float(sum / double(rows.size() * columns.size()));
    }
  }
}

fs::path SweepFiles::finish() {
  constexpr Index least_side = 160;
  constexpr Index gap = 4;
  const Shape shape{std::ssize(labels_), tile_[1], tile_[2]};
  const View3<const float> tiles{tiles_.data(), shape[0], shape[1], shape[2]};
  Statistics statistics(shape);
  statistics.add(whole(shape), tiles);
  const ValueRange window = statistics.trimmed(0.002);

  const Index stretch = ceil_div(least_side, std::max(tile_[1], tile_[2]));
  const Index width = std::max(stretch * tile_[2], least_side);
  const Index zoom = std::max<Index>(width / 100, 2);
  const Index caption = zoom * Canvas::letter_height + 2 * gap;
  const Index height = caption + stretch * tile_[1];
  Canvas canvas(across_ * (width + gap) + gap, ceil_div(shape[0], across_) * (height + gap));
  cpu::for_each_item(shape[0], [&](Index i) {
    const Index x = gap + i % across_ * (width + gap);
    const Index y = i / across_ * (height + gap);
    canvas.label(x, y + gap, labels_[i], zoom);
    canvas.draw({x, y + caption, stretch * tile_[2], stretch * tile_[1]}, frames_of(tiles, {i, i + 1}), window);
  });
  write_file(staging_.file(shape[0]), png_of(canvas.view()));
  staging_.publish();
  return folder_ / sheet_name;
}

}  // namespace raymill
