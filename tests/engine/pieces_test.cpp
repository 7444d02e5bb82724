#include "engine/pieces.hpp"

#include <gtest/gtest.h>

#include <random>

namespace raymill {
namespace {

TEST(Pieces, CoverAnyBoxOnceAndDecodeNoUnitTwice) {
  std::mt19937 random(7);
  const auto up_to = [&](Index most) { return std::uniform_int_distribution<Index>(1, most)(random); };
  for (int trial = 0; trial < 300; ++trial) {
    const Storage storage{{up_to(5), up_to(9), up_to(40)}, 2};
    Box box{};
    for (Range& range : box) {
      range.begin = up_to(20) - 1;
      range.end = range.begin + up_to(30);
    }
    const Index bytes = up_to(20000);
    Index covered = 0;
    Index touched = 0;
    for (const Box& piece : storage.pieces(box, bytes)) {
      ASSERT_EQ(intersect(piece, box), piece);
      ASSERT_EQ(piece[2], box[2]);
      ASSERT_LE(storage.bytes_in(piece), storage.largest_piece(box, bytes));
      covered += count_of(piece);
      touched += storage.bytes_touched(piece);
    }
    ASSERT_EQ(covered, count_of(box));
    ASSERT_EQ(touched, storage.bytes_touched(box));
  }
}

TEST(Pieces, KeepTheirSizeBeyondTwoToThe32) {
  const Box box{Range{0, 3}, Range{0, 70'000}, Range{0, 70'000}};
  const Storage storage{.element_bytes = 4};
  Index covered = 0;
  for (const Box& piece : storage.pieces(box, 4 << 20)) covered += storage.bytes_in(piece);
  EXPECT_EQ(covered, Index{3} * 70'000 * 70'000 * 4);
  EXPECT_LE(storage.largest_piece(box, 4 << 20), 4 << 20);
}

}  // namespace
}  // namespace raymill
