#include "io/read/image_keys.hpp"

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/frame_series.hpp"

namespace raymill {
namespace {

enum Key : std::int8_t { alignment = -1, projection, flat, dark, invalid };

StoredArray with_key(StoredArray frames, const std::vector<Index>& numbers, Key key) {
  frames.source = select_frames(frames.source, numbers);
  frames.origin += fmt::format(", key {}", static_cast<int>(key));
  frames.order = Order::projections;
  return frames;
}

void add_flat(ImageKeys& keys, Index frame) {
  const double view = static_cast<double>(keys.projections.size()) - 0.5;
  const Index place = std::ssize(keys.flats);
  if (keys.series.empty() || keys.series.back().view != view) keys.series.push_back({{place, place}, view});
  ++keys.series.back().frames.end;
  keys.flats.push_back(frame);
}

}  // namespace

ImageKeys read_image_keys(const StoredArray& keys, const StoredArray& frames) {
  ImageKeys sorted{.origin = keys.origin, .frames = frames.source->shape()[0]};
  const Index count = count_of(keys.source->shape());
  if (count != sorted.frames)
    reject("{} has {} keys, but {} has {} frames", keys.origin, count, frames.origin, sorted.frames);
  if (count > limits::frames) reject("{} has {} keys; the limit is {}", keys.origin, count, limits::frames);
  const std::vector<double> numbers = numbers_of(*keys.source);
  for (Index frame = 0; frame < count; ++frame) {
    const auto is = [&](Key key) { return numbers[frame] == static_cast<double>(key); };
    if (is(projection)) {
      sorted.projections.push_back(frame);
    } else if (is(flat)) {
      add_flat(sorted, frame);
    } else if (is(dark)) {
      sorted.darks.push_back(frame);
    } else if (is(alignment) || is(invalid)) {
      ++sorted.unused;
    } else {
      reject("{}: the key of frame {} is {}, not 0 (projection), 1 (flat), 2 (dark), 3 or -1", keys.origin, frame,
             numbers[frame]);
    }
  }
  return sorted;
}

StoredArray keyed_projections(const StoredArray& frames, const ImageKeys& keys) {
  if (keys.projections.empty()) reject("{} marks no frame as a projection", keys.origin);
  StoredArray projections = with_key(frames, keys.projections, projection);
  projections.order = frames.order;
  return projections;
}

FoundField keyed_field(const StoredArray& frames, const ImageKeys& keys, Field field) {
  if (field == Field::darks) return keys.darks.empty() ? FoundField{} : FoundField{with_key(frames, keys.darks, dark)};
  return keys.flats.empty() ? FoundField{} : FoundField{with_key(frames, keys.flats, flat), {}, keys.series};
}

}  // namespace raymill
