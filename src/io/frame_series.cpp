#include "io/frame_series.hpp"

#include <algorithm>
#include <optional>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "io/promises.hpp"

namespace raymill {
namespace {

/// Parts laid end to end along the first axis.
class Sequence {
 public:
  void append(Index frames) { starts_.push_back(starts_.back() + frames); }
  [[nodiscard]] Index frames() const { return starts_.back(); }

  /// Calls `read(part, box within the part, its place in into)` for each part that `box` meets.
  template <class Read>
  void split(const Box& box, const Array& into, Read read) const {
    if (count_of(box) == 0) return;
    for (Index part = std::ranges::upper_bound(starts_, box[0].begin) - starts_.begin() - 1; starts_[part] < box[0].end;
         ++part) {
      const Range shared = intersect(box[0], {starts_[part], starts_[part + 1]});
      read(part, Box{Range{shared.begin - starts_[part], shared.end - starts_[part]}, box[1], box[2]},
           crop(into, relative_to({shared, box[1], box[2]}, box)));
    }
  }

 private:
  std::vector<Index> starts_{0};
};

class FrameSeries final : public PackedSource {
 public:
  explicit FrameSeries(std::vector<FrameRun> runs) : runs_(std::move(runs)) {
    for (const FrameRun& run : runs_) {
      sequence_.append(run.layout.shape[0]);
      for (int axis = 0; axis < 3; ++axis) unit_[axis] = std::max(unit_[axis], run.unit[axis]);
    }
  }

  [[nodiscard]] Shape shape() const override { return {sequence_.frames(), first().shape[1], first().shape[2]}; }
  [[nodiscard]] DataType type() const override { return first().type; }
  [[nodiscard]] Shape unit() const override { return unit_; }

  void read(const Box& box, const Array& into) const override {
    std::optional<File> file;
    sequence_.split(box, into, [&](Index index, const Box& part, const Array& place) {
      const FrameRun& run = runs_[index];
      if (run.decode) return run.decode(part, place);
      if (!file || file->path().native() != run.file.native()) file.emplace(File::open(run.file));
      read_raw(*file, run.layout, part, place);
    });
  }

  [[nodiscard]] bool pack(const Box& box, const Array& into, Parcel& parcel) const override {
    bool is_packed = true;
    sequence_.split(box, into, [&](Index index, const Box& part, const Array& place) {
      is_packed = is_packed && runs_[index].pack && runs_[index].pack(part, place, parcel);
    });
    return is_packed;
  }

 private:
  [[nodiscard]] const RawLayout& first() const { return runs_.front().layout; }

  std::vector<FrameRun> runs_;
  Sequence sequence_;
  Shape unit_{1, 1, 1};
};

class SelectedFrames final : public PackedSource {
 public:
  SelectedFrames(std::shared_ptr<const Source> all, std::vector<Range> runs)
      : all_(std::move(all)), runs_(std::move(runs)) {
    for (const Range& run : runs_) sequence_.append(run.size());
  }

  [[nodiscard]] Shape shape() const override { return {sequence_.frames(), all_->shape()[1], all_->shape()[2]}; }
  [[nodiscard]] DataType type() const override { return all_->type(); }

  [[nodiscard]] Shape unit() const override {
    const Shape unit = all_->unit();
    return {std::min(unit[0], sequence_.frames()), unit[1], unit[2]};
  }

  void read(const Box& box, const Array& into) const override {
    sequence_.split(box, into, [&](Index index, const Box& part, const Array& place) {
      all_->read(among_all(index, part), place);
    });
  }

  [[nodiscard]] bool pack(const Box& box, const Array& into, Parcel& parcel) const override {
    bool is_packed = true;
    sequence_.split(box, into, [&](Index index, const Box& part, const Array& place) {
      is_packed = is_packed && pack_from(*all_, among_all(index, part), place, parcel);
    });
    return is_packed;
  }

 private:
  [[nodiscard]] Box among_all(Index run, const Box& part) const {
    return {Range{runs_[run].begin + part[0].begin, runs_[run].begin + part[0].end}, part[1], part[2]};
  }

  std::shared_ptr<const Source> all_;
  std::vector<Range> runs_;
  Sequence sequence_;
};

class SelectedChannel final : public Source {
 public:
  SelectedChannel(std::shared_ptr<const Source> all, Index channel, Index channels)
      : all_(std::move(all)), channel_(channel), channels_(channels) {}

  [[nodiscard]] Shape shape() const override { return in_pixels(all_->shape()); }
  [[nodiscard]] DataType type() const override { return all_->type(); }
  [[nodiscard]] Shape unit() const override { return in_pixels(all_->unit()); }

  void read(const Box& box, const Array& into) const override {
    const Box wide{box[0], box[1], Range{box[2].begin * channels_, box[2].end * channels_}};
    const Shape step{unit()[0], round_up(ceil_div(values_per_read, all_->shape()[2]), unit()[1]), all_->shape()[2]};
    with_type(type(), [&]<class T>(T) {
      std::vector<T> values;
      for (const Box& part : tiles_of(wide, step)) {
        values.resize(count_of(part));
        all_->read(part, {values.data(), type(), shape_of(part)});
        const Box place = relative_to(part, wide);
        const T* from = values.data();
        for (Index frame = place[0].begin; frame < place[0].end; ++frame) {
          for (Index row = place[1].begin; row < place[1].end; ++row) {
            T* to = view_as<T>(into).row(frame, row);
            for (Index column = 0; column < box[2].size(); ++column, from += channels_) to[column] = from[channel_];
          }
        }
      }
    });
  }

 private:
  static constexpr Index values_per_read = Index{1} << 18;

  [[nodiscard]] Shape in_pixels(const Shape& shape) const {
    return {shape[0], shape[1], ceil_div(shape[2], channels_)};
  }

  std::shared_ptr<const Source> all_;
  Index channel_;
  Index channels_;
};

std::string frame_text(const RawLayout& layout) {
  return fmt::format("{} rows of {} {} values", layout.shape[1], layout.shape[2], name_of(layout.type));
}

}  // namespace

FrameRun run_of(const std::shared_ptr<const Source>& source, std::filesystem::path file) {
  return {
      std::move(file),
      {source->shape(), source->type()},
      source->unit(),
      [source](const Box& box, const Array& into) { source->read(box, into); },
      [source](const Box& box, const Array& into, Parcel& parcel) { return pack_from(*source, box, into, parcel); }};
}

void require_room(const FrameRun& run, Index file_bytes) {
  const RawLayout& layout = run.layout;
  const Index needed = layout.offset + checked_bytes(layout.shape, layout.type, run.file.native()) +
                       (layout.shape[0] - 1) * layout.frame_gap;
  if (file_bytes < needed) reject_cut_off(run.file, file_bytes, needed);
}

std::shared_ptr<const Source> frame_series(std::vector<FrameRun> runs) {
  const FrameRun& first = runs.at(0);
  Index frames = 0;
  for (const FrameRun& run : runs) {
    const RawLayout& layout = run.layout;
    if (layout.shape[1] != first.layout.shape[1] || layout.shape[2] != first.layout.shape[2] ||
        layout.type != first.layout.type) {
      reject("frame {}, in {}, has {}, but frame 0, in {}, has {}", frames, run.file.string(), frame_text(layout),
             first.file.string(), frame_text(first.layout));
    }
    frames += layout.shape[0];
    require_stack_within_limits({frames, layout.shape[1], layout.shape[2]}, run.file.native());
  }
  return std::make_shared<FrameSeries>(std::move(runs));
}

std::shared_ptr<const Source> select_frames(std::shared_ptr<const Source> source, std::span<const Index> numbers) {
  if (std::ssize(numbers) == source->shape()[0]) return source;
  std::vector<Range> runs;
  for (const Index number : numbers) {
    if (runs.empty() || runs.back().end != number) runs.push_back({number, number});
    ++runs.back().end;
  }
  const std::optional<ConstArray> array = source->resident();
  if (array && runs.size() == 1) {
    return std::make_shared<ArraySource>(crop(*array, {runs[0], Range{0, array->shape[1]}, Range{0, array->shape[2]}}));
  }
  if (array && array->gpu != on_host) reject("views can be left out of an array on a GPU only at its ends");
  return std::make_shared<SelectedFrames>(std::move(source), std::move(runs));
}

std::shared_ptr<const Source> select_channel(std::shared_ptr<const Source> source, Index channel, Index channels) {
  return std::make_shared<SelectedChannel>(std::move(source), channel, channels);
}

}  // namespace raymill
