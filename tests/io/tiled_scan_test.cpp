// A scan whose chunks hold tiles of points is read in order, and no chunk is decoded more often than it must be.
#include "io/frames/tiled_scan.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>

#include "core/view.hpp"

namespace raymill::test {
namespace {

constexpr hdf5::ScanTiling tiling{.lines = 11, .points = 10, .tile_lines = 4, .tile_points = 3};
constexpr Index side = 16;
constexpr Index chunks = Index{3} * 4 * 2;
constexpr Index chunk_bytes = tiling.tile_lines * tiling.tile_points * side / 2 * side * Index{sizeof(float)};

/// Each value is its place in the scan.
class Tiles final : public Source {
 public:
  [[nodiscard]] Shape shape() const override { return {tiling.stored_frames(), side, side}; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  [[nodiscard]] Shape unit() const override { return {tiling.tile_frames(), side / 2, side}; }

  void read(const Box& box, const Array& into) const override {
    ++decoded;
    for (Index at = 0; at < count_of(box); ++at) {
      const Index frame = at / side / box[1].size();
      const Index row = at / side % box[1].size();
      const Index tile = (box[0].begin + frame) / 12;
      const Index inside = (box[0].begin + frame) % 12;
      const Index point = (tile / 4 * 4 + inside / 3) * tiling.points + tile % 4 * 3 + inside % 3;
      view_as<float>(into)(frame, row, at % side) = float((point * side + box[1].begin + row) * side + at % side);
    }
  }

  mutable std::atomic<Index> decoded = 0;
};

Index decodings_with(Index cache_bytes) {
  const auto tiles = std::make_shared<Tiles>();
  const auto scan = in_scan_order(tiles, tiling, cache_bytes);
  std::vector<float> found(count_of(scan->shape()));
  const Array all{.data = found.data(), .shape = scan->shape()};
  for (const Box& piece : tiles_of(whole(all.shape), {5, side, side})) scan->read(piece, crop(all, piece));
  std::vector<float> places(found.size());
  std::iota(places.begin(), places.end(), 0.0F);
  EXPECT_EQ(found, places);
  return tiles->decoded;
}

TEST(TiledScan, ABandThatFitsIsDecodedOnce) {
  EXPECT_EQ(decodings_with(100 * chunk_bytes), chunks);
  EXPECT_EQ(decodings_with(9 * chunk_bytes), chunks);
}

TEST(TiledScan, ABandThatDoesNotFitStillGainsFromThePartThatDoes) {
  const Index with_one = decodings_with(1);
  const Index with_half = decodings_with(4 * chunk_bytes);
  EXPECT_GT(with_half, chunks);
  EXPECT_LT(with_half, with_one * 3 / 4);
}

}  // namespace
}  // namespace raymill::test
