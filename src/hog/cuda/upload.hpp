// Takes patches, and what they need of images on the host, to the GPU.
#pragma once

#include <bit>

#include "core/box.hpp"
#include "hog/cuda/kernels.hpp"

namespace raymill::cuda {

/// Memory that is replaced when it is too small. The queue's work on it has ended by then.
class GrowingBuffer {
 public:
  enum class Place : std::uint8_t { gpu, pinned };

  GrowingBuffer(Device& device, Place place) : device_(device), place_(place) {}

  /// The GPU reads and writes pinned memory at the same address.
  template <class T>
  T* hold(Index count) {
    if (const Index bytes = count * Index{sizeof(T)}; bytes > bytes_) {
      memory_.reset();
      bytes_ = 0;
      const Index more = round_up(bytes, std::max<Index>(Index(std::bit_floor(std::uint64_t(bytes))) / 2, 4096));
      memory_ = place_ == Place::gpu ? device_.allocate(more) : device_.allocate_staging(more);
      bytes_ = more;
    }
    return count == 0 ? nullptr : reinterpret_cast<T*>(memory_.get());
  }

 private:
  Device& device_;
  Place place_;
  Buffer memory_;
  Index bytes_ = 0;
};

class PatchUpload {
 public:
  explicit PatchUpload(Device& device)
      : staging_(device, GrowingBuffer::Place::pinned), memory_(device, GrowingBuffer::Place::gpu) {}

  /// Inside `Queue::submit`. Returns where `placed` will lie on the GPU.
  const PlacedPatch* send(std::span<const PlacedPatch> placed, bool images_on_host, Queue& queue);

  /// The same, but a lone, small patch is left to the kernel. Threads take turns at the driver, 5 us a call, so one
  /// call fewer doubles their rate.
  PatchSource offer(std::span<const PlacedPatch> placed, bool images_on_host, Queue& queue);

 private:
  /// The patches and then their pixels, in pinned memory, and their place on the GPU.
  struct Staged {
    const std::uint8_t* staged;
    std::uint8_t* sent;
    Index bytes;
  };

  /// The part of an image that a run of patches reads.
  struct Piece {
    Range patches;
    Range columns;
    Range rows;
    Index offset = 0;
  };

  Staged stage(std::span<const PlacedPatch> placed, bool images_on_host);

  /// Returns where the last piece ends.
  Index cut_pieces(std::span<const PlacedPatch> placed, Index offset);

  GrowingBuffer staging_;
  GrowingBuffer memory_;
  std::vector<Piece> pieces_;
};

}  // namespace raymill::cuda
