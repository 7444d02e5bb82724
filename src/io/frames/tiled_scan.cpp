#include "io/frames/tiled_scan.hpp"

#include <map>
#include <mutex>

#include "core/view.hpp"
#include "io/cells.hpp"

namespace raymill {
namespace {

/// Keeps decoded chunks for the next lines of the scan. The chunks that span the same lines are a band.
class BandCache {
 public:
  BandCache(const Source& tiles, Index band_frames, Index most_bytes)
      : tiles_(tiles), unit_(tiles.unit()), band_frames_(band_frames), most_chunks_(most_chunks(most_bytes)) {}

  void read(const Box& box, const Array& into) {
    for (const Box& part : tiles_of(box, unit_)) {
      const Box cell = intersect(cell_around(part, unit_), whole(tiles_.shape()));
      const std::shared_ptr<Chunk> chunk = place_for({cell[0].begin, cell[1].begin, cell[2].begin});
      std::unique_lock decoding(chunk->mutex);
      if (!chunk->values) {
        auto values = std::make_unique_for_overwrite<std::byte[]>(count_of(cell) * bytes_of(into.type));
        tiles_.read(cell, {values.get(), into.type, shape_of(cell)});
        chunk->values = std::move(values);
      }
      decoding.unlock();
      const ConstArray values{chunk->values.get(), into.type, shape_of(cell)};
      copy_array(crop(values, relative_to(part, cell)), crop(into, relative_to(part, box)));
    }
  }

 private:
  struct Chunk {
    std::mutex mutex;
    std::unique_ptr<std::byte[]> values;
  };

  /// Two bands, and enough for the readers that are ahead of the rest.
  [[nodiscard]] Index most_chunks(Index most_bytes) const {
    constexpr Index bookkeeping = 256;
    const Index value_bytes = bytes_of(tiles_.type());
    const Index band_bytes = band_frames_ * tiles_.shape()[1] * tiles_.shape()[2] * value_bytes;
    return ceil_div(std::clamp(2 * band_bytes, most_bytes / 4, most_bytes),
                    count_of(unit_) * value_bytes + bookkeeping);
  }

  /// Only another band makes room, since in a band that does not fit, each chunk would go before its next use.
  std::shared_ptr<Chunk> place_for(const Shape& corner) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = chunks_.find(corner); found != chunks_.end()) return found->second;
    auto chunk = std::make_shared<Chunk>();
    if (std::ssize(chunks_) == most_chunks_) {
      const auto band_of = [&](const Shape& place) { return place[0] / band_frames_; };
      const auto victim =
          band_of(chunks_.begin()->first) < band_of(corner) ? chunks_.begin() : std::prev(chunks_.end());
      if (band_of(victim->first) == band_of(corner)) return chunk;
      chunks_.erase(victim);
    }
    return chunks_[corner] = chunk;
  }

  const Source& tiles_;
  Shape unit_;
  Index band_frames_;
  Index most_chunks_;
  std::mutex mutex_;
  std::map<Shape, std::shared_ptr<Chunk>> chunks_;
};

class TiledScan final : public Source {
 public:
  TiledScan(std::shared_ptr<const Source> tiles, const hdf5::ScanTiling& tiling, Index cache_bytes)
      : tiles_(std::move(tiles)), tiling_(tiling) {
    if (tiling.tile_lines > 1 && tiles_->unit()[0] > 1)
      cache_.emplace(*tiles_, tiling.across() * tiling.tile_frames(), cache_bytes);
  }

  [[nodiscard]] Shape shape() const override {
    return {tiling_.lines * tiling_.points, tiles_->shape()[1], tiles_->shape()[2]};
  }
  [[nodiscard]] DataType type() const override { return tiles_->type(); }
  [[nodiscard]] Shape unit() const override {
    const Shape unit = tiles_->unit();
    return {cache_ ? 1 : std::min(unit[0], tiling_.points), unit[1], unit[2]};
  }

  void read(const Box& box, const Array& into) const override {
    for (Index frame = box[0].begin; frame < box[0].end;) {
      const Index line = frame / tiling_.points;
      const Index point = frame % tiling_.points;
      const Index count =
          std::min({box[0].end - frame, tiling_.points - point, tiling_.tile_points - point % tiling_.tile_points});
      const Index tile = line / tiling_.tile_lines * tiling_.across() + point / tiling_.tile_points;
      const Index first =
          tile * tiling_.tile_frames() + line % tiling_.tile_lines * tiling_.tile_points + point % tiling_.tile_points;
      const Box stored{Range{first, first + count}, box[1], box[2]};
      const Array place = crop(into, relative_to({Range{frame, frame + count}, box[1], box[2]}, box));
      cache_ ? cache_->read(stored, place) : tiles_->read(stored, place);
      frame += count;
    }
  }

 private:
  std::shared_ptr<const Source> tiles_;
  hdf5::ScanTiling tiling_;
  mutable std::optional<BandCache> cache_;
};

}  // namespace

std::shared_ptr<const Source> in_scan_order(std::shared_ptr<const Source> tiles, const hdf5::ScanTiling& tiling,
                                            Index cache_bytes) {
  return std::make_shared<TiledScan>(std::move(tiles), tiling, cache_bytes);
}

}  // namespace raymill
