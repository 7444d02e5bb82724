// Cuts a box into the pieces that single readers and writers carry.
#pragma once

#include <vector>

#include "core/box.hpp"

namespace raymill {

/// How an input or output is stored.
struct Storage {
  Shape unit{1, 1, 1};  ///< See `Source::unit`.
  Index element_bytes = 1;

  [[nodiscard]] Index bytes_in(const Box& box) const { return count_of(box) * element_bytes; }

  /// The bytes that reading `box` decodes.
  [[nodiscard]] Index bytes_touched(const Box& box) const;

  /// The shape of pieces that split no unit and no row, and stay near `bytes` where those allow it.
  [[nodiscard]] Shape piece_shape(const Box& box, Index bytes) const;
  [[nodiscard]] Index largest_piece(const Box& box, Index bytes) const;

  /// Neighbours in the list lie in different frames where they can, since frames are often separate files.
  [[nodiscard]] std::vector<Box> pieces(const Box& box, Index bytes) const;
};

template <class SourceOrSink>
Storage storage_of(const SourceOrSink& data) {
  return {data.unit(), bytes_of(data.type())};
}

}  // namespace raymill
