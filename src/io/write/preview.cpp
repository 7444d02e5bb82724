#include "io/write/preview.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/fail.hpp"
#include "io/png.hpp"
#include "io/words.hpp"
#include "io/write/destination.hpp"
#include "io/write/preview_picture.hpp"
#include "io/write/staging.hpp"

namespace raymill {
namespace {

using Sides = std::array<double, 3>;

/// The pixels that each axis takes in the picture, at one scale for all.
Shape shown_shape(const Shape& shape, const Sides& voxel) {
  double longest = 0;
  for (int axis = 0; axis < 3; ++axis) longest = std::max(longest, double(shape[axis]) * voxel[axis]);
  const double finest = std::ranges::min(voxel);
  double zoom = double(widest_panel) * finest / longest + 1e-9;
  if (zoom > 2) zoom = std::floor(zoom);  // Voxels that can be told apart should be of one size.
  Shape shown{};
  for (int axis = 0; axis < 3; ++axis) {
    shown[axis] = std::max<Index>(1, std::lround(double(shape[axis]) * voxel[axis] / finest * zoom));
  }
  return shown;
}

/// The middle slice across one axis, averaged down to no more than will be shown.
class MiddleSlice {
 public:
  MiddleSlice(int axis, const Shape& shape, const Shape& shown) : box_(whole(shape)), shape_(shape) {
    box_[axis] = {shape[axis] / 2, shape[axis] / 2 + 1};
    for (int each = 0; each < 3; ++each) cells_[each] = each == axis ? 1 : std::min(shape[each], shown[each]);
    sums_.resize(count_of(cells_));
    counts_.resize(sums_.size());
  }

  template <class Value>
  void add(const Box& box, View3<const Value> values) {
    const Box part = intersect(box, box_);
    if (count_of(part) == 0) return;
    const std::scoped_lock lock(mutex_);
    for (Index z = part[0].begin; z < part[0].end; ++z) {
      for (Index y = part[1].begin; y < part[1].end; ++y) {
        const Index first_cell = (cell_of(0, z) * cells_[1] + cell_of(1, y)) * cells_[2];
        for (Index x = part[2].begin; x < part[2].end; ++x) {
          const Index cell = first_cell + cell_of(2, x);
          sums_[cell] += double(values(z - box[0].begin, y - box[1].begin, x - box[2].begin));
          ++counts_[cell];
        }
      }
    }
  }

  [[nodiscard]] const Shape& cells() const { return cells_; }

  [[nodiscard]] std::vector<float> means() const {
    std::vector<float> means(sums_.size());
    std::ranges::transform(sums_, counts_, means.begin(), [](double sum, int count) { return float(sum / count); });
    return means;
  }

 private:
  [[nodiscard]] Index cell_of(int axis, Index index) const { return index * cells_[axis] / shape_[axis]; }

  Box box_;
  Shape shape_;
  Shape cells_{};
  std::vector<double> sums_;
  std::vector<int> counts_;
  std::mutex mutex_;
};

/// Evenly spaced voxels. Each has a place of its own, so threads need no lock.
class Lattice {
 public:
  explicit Lattice(const Shape& shape) : points_(shape) {
    constexpr Index most_points = Index{1} << 19;
    while (count_of(points_) > most_points) {
      ++step_;
      std::ranges::transform(shape, points_.begin(), [&](Index length) { return ceil_div(length, step_); });
    }
    values_.resize(count_of(points_));
  }

  template <class Value>
  void add(const Box& box, View3<const Value> values) {
    const View3<float> points{values_.data(), points_[0], points_[1], points_[2]};
    for (Index z = ceil_div(box[0].begin, step_); z * step_ < box[0].end; ++z) {
      for (Index y = ceil_div(box[1].begin, step_); y * step_ < box[1].end; ++y) {
        const Value* row = values.row(z * step_ - box[0].begin, y * step_ - box[1].begin);
        for (Index x = ceil_div(box[2].begin, step_); x * step_ < box[2].end; ++x) {
          points(z, y, x) = float(row[x * step_ - box[2].begin]);
        }
      }
    }
  }

  [[nodiscard]] const std::vector<float>& values() const { return values_; }

 private:
  Shape points_;
  Index step_ = 1;
  std::vector<float> values_;
};

class PreviewSink final : public Sink {
 public:
  PreviewSink(std::unique_ptr<Sink> volume, const VolumeInfo& info, std::filesystem::path path, bool overwrite)
      : volume_(std::move(volume)),
        info_(info),
        path_(std::move(path)),
        overwrite_(overwrite),
        voxel_(info.voxel_size.value_or(Sides{1, 1, 1})),
        shown_(shown_shape(info.shape, voxel_)),
        slices_{{{0, info.shape, shown_}, {1, info.shape, shown_}, {2, info.shape, shown_}}},
        lattice_(info.shape) {}

  [[nodiscard]] Shape shape() const override { return volume_->shape(); }
  [[nodiscard]] DataType type() const override { return volume_->type(); }
  [[nodiscard]] Shape unit() const override { return volume_->unit(); }

  void write(const Box& box, const ConstArray& from) override {
    volume_->write(box, from);
    with_type(from.type, [&]<class Value>(Value) {
      for (MiddleSlice& slice : slices_) slice.add(box, view_as<const Value>(from));
      lattice_.add(box, view_as<const Value>(from));
    });
  }

  /// The picture is ready before the volume has its name, so a resumed job has only to move it.
  void finish() override {
    std::optional<Staging> staging;
    std::string failure;
    try {
      stage(staging.emplace(file_destination(path_, 0), overwrite_));
    } catch (const Error& error) {
      staging.reset();
      failure = error.what();
    }
    volume_->finish();
    try {
      if (staging) staging->publish();
    } catch (const Error& error) {
      failure = error.what();
    }
    if (!failure.empty()) fail("the volume is written, but not its preview: {}", failure);
  }

 private:
  void stage(Staging& staging) const {
    std::array<std::vector<float>, 3> images;
    std::vector<Panel> panels;
    for (int axis = 0; axis < (info_.shape[0] == 1 ? 1 : 3); ++axis) {
      images[axis] = decoded(slices_[axis].means());
      panels.push_back(panel_of(axis, images[axis]));
    }
    write_file(staging.file(), png_of(draw_preview(panels, decoded(lattice_.values()), info_.unit).view()));
    staging.prepare();
  }

  /// From what the volume stores to finite attenuation.
  [[nodiscard]] std::vector<float> decoded(std::vector<float> values) const {
    const double last_code = std::ldexp(1, int(8 * bytes_of(info_.type))) - 1;
    for (float& value : values) {
      if (info_.range) value = float(std::lerp(info_.range->low, info_.range->high, value / last_code));
      if (!std::isfinite(value)) value = 0;
    }
    return values;
  }

  [[nodiscard]] Panel panel_of(int axis, const std::vector<float>& image) const {
    constexpr std::array names{"slice", "row", "column"};
    const int down = axis == 0 ? 1 : 0;
    const int across = axis == 2 ? 1 : 2;
    const auto length = [&](int along) { return double(info_.shape[along]) * voxel_[along]; };
    const Shape& cells = slices_[axis].cells();
    return {fmt::format("{} {}", names[axis], info_.shape[axis] / 2 + (axis == 0 ? info_.first_slice : 0)),
            info_.voxel_size ? fmt::format("{:.4g} x {:.4g} mm", length(across), length(down))
                             : fmt::format("{} x {}", info_.shape[across], info_.shape[down]),
            {image.data(), 1, cells[down], cells[across]},
            shown_[across],
            shown_[down]};
  }

  std::unique_ptr<Sink> volume_;
  VolumeInfo info_;
  std::filesystem::path path_;
  bool overwrite_;
  Sides voxel_;
  Shape shown_;
  std::array<MiddleSlice, 3> slices_;
  Lattice lattice_;
};

}  // namespace

void check_preview(const std::filesystem::path& path, const std::filesystem::path& output, bool overwrite,
                   std::span<const std::filesystem::path> inputs) {
  if (lower_case(path.extension()) != ".png") reject("--preview {}: the name must end in .png", path.string());
  if (folder_destination(path, 0).path == folder_destination(output, 0).path) {
    reject("--preview {}: the volume has this name; choose another", path.string());
  }
  check_destination(file_destination(path, 0), overwrite, inputs);
}

std::unique_ptr<Sink> with_preview(std::unique_ptr<Sink> volume, const VolumeInfo& info, std::filesystem::path path,
                                   bool overwrite) {
  return std::make_unique<PreviewSink>(std::move(volume), info, std::move(path), overwrite);
}

}  // namespace raymill
