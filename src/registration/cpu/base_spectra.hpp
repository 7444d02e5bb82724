// The base as the CPU's matcher reads it.
#pragma once

#include <atomic>
#include <mutex>

#include "device/block_cache.hpp"
#include "registration/cpu/desk.hpp"

namespace raymill::cpu {

/// Unset, and aligned for any vector.
class LargeFloats {
 public:
  LargeFloats() = default;
  LargeFloats(BlockCache& pages, Index count) : buffer_(pages.allocate(count * Index{sizeof(float)})) {}
  [[nodiscard]] float* data() const { return reinterpret_cast<float*>(buffer_.get()); }

 private:
  Buffer buffer_;
};

/// There is a spectrum for each margin of the window. Most jobs need only the narrowest few, so each is made when it is
/// first asked for. Any number of threads may ask.
class BaseSpectra {
 public:
  /// Refuses a base that is blank.
  BaseSpectra(const reg::Plan& plan, reg::ImageView base, std::shared_ptr<BlockCache> pages);

  struct Level {
    LargeFloats values;  ///< Conjugated.
    std::vector<reg::BaseRing> rings;
  };

  [[nodiscard]] const Level& level(int number) const;

  /// Appends the first `levels` to `bins`, row by row, and returns their rings. It keeps none that it makes.
  std::vector<reg::BaseRing> write_levels(int levels, std::vector<reg::Complex>& bins) const;

  /// What all levels and the images behind them take.
  [[nodiscard]] Index most_bytes() const;

  const SpectrumTables tables;

 private:
  struct Kept {
    std::mutex making;
    std::atomic<bool> is_made = false;
    Level level;
  };

  [[nodiscard]] LargeFloats take_frame() const { return {*pages_, tables.transform.frame_floats}; }

  /// Returns whether the base's pixels under that window differ at all.
  bool make(int number, const Desk& desk, Level& level) const;
  bool transform(const float* image, int number, const Desk& desk, float* spectrum) const;
  [[nodiscard]] std::vector<reg::BaseRing> rings_of(const float* spectrum, const Desk& desk) const;

  std::shared_ptr<BlockCache> pages_;
  reg::LineKinds lines_;
  std::vector<LargeFloats> images_;  ///< The base, and the halves of a line pattern if there is one.
  mutable std::vector<Kept> kept_;
};

}  // namespace raymill::cpu
