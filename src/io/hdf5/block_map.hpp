// A packed bitshuffle chunk is a chain of small blocks, each after its length. A slab needs only a few of each frame's.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "core/box.hpp"
#include "io/file.hpp"

namespace raymill::hdf5 {

/// Some consecutive blocks, framed as a chunk of their own.
struct Excerpt {
  std::vector<std::byte> stored;
  Range decoded;  ///< The bytes of the whole chunk that they decode to.
};

/// Remembers some of the places where one chunk's blocks start, as threads come across them.
class BlockMap {
 public:
  static constexpr Index marks = 128;

  BlockMap(const File& file, const Range& stored, Index decoded_bytes)
      : file_(file), stored_(stored), decoded_bytes_(decoded_bytes) {}

  /// The blocks that hold these decoded bytes, or nothing if the chunk is damaged.
  [[nodiscard]] std::optional<Excerpt> excerpt(const Range& wanted);

 private:
  const File& file_;
  Range stored_;
  Index decoded_bytes_;
  std::array<std::atomic<Index>, marks> starts_{};  ///< In the file; 0 until known.
};

}  // namespace raymill::hdf5
