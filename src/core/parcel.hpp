// Bitshuffle-LZ4 blocks that cross the bus as they are stored, for a GPU to decode.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "core/source.hpp"

namespace raymill {

struct PackedBlock {
  static constexpr int most_bytes = 8192;
  static constexpr int most_stored_bytes = most_bytes + 64;  ///< LZ4 can make it grow.

  std::byte* to;  ///< Where decoded byte `first` belongs.
  int first;
  int end;  ///< Of the decoded bytes that are wanted.
  int bytes;
  int stored_bytes;
  int value_bytes;
  unsigned offset;  ///< Of the stored bytes in the parcel. A multiple of 16.
};

/// Fills a reader's staging buffer: a flag and the stored bytes from its start, and their table from its end.
class Parcel {
 public:
  /// `room` is aligned to 16 bytes.
  explicit Parcel(std::span<std::byte> room) : room_(room.first(std::min(room.size(), most_bytes) / step * step)) {
    if (!room_.empty()) *damage() = 0;
  }

  /// False if there is no room.
  [[nodiscard]] bool add(PackedBlock block, std::span<const std::byte> stored) {
    const std::size_t end = used_ + (stored.size() + step - 1) / step * step;
    if (end + (count_ + 1) * sizeof(PackedBlock) > room_.size()) return false;
    std::memcpy(&room_[used_], stored.data(), stored.size());
    block.stored_bytes = int(stored.size());
    block.offset = unsigned(used_);
    used_ = end;
    ++count_;
    blocks().front() = block;
    return true;
  }

  [[nodiscard]] std::span<PackedBlock> blocks() const {
    return {reinterpret_cast<PackedBlock*>(room_.last(count_ * sizeof(PackedBlock)).data()), count_};
  }
  [[nodiscard]] const std::byte* data() const { return room_.data(); }
  [[nodiscard]] Index bytes() const { return Index(used_); }

  /// The decoder sets it if a block is not valid.
  [[nodiscard]] int* damage() const { return reinterpret_cast<int*>(room_.data()); }

 private:
  static constexpr std::size_t step = 16;
  static constexpr std::size_t most_bytes = std::size_t{1} << 31U;

  std::span<std::byte> room_;
  std::size_t used_ = step;
  std::size_t count_ = 0;
};

class PackedSource : public Source {
 public:
  /// Adds the blocks that would fill `into`, which is not touched. After false, `read` must serve the whole box.
  [[nodiscard]] virtual bool pack(const Box& box, const Array& into, Parcel& parcel) const = 0;
};

inline bool pack_from(const Source& source, const Box& box, const Array& into, Parcel& parcel) {
  const auto* packed = dynamic_cast<const PackedSource*>(&source);
  return packed != nullptr && packed->pack(box, into, parcel);
}

}  // namespace raymill
