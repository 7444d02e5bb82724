#include "device/block_cache.hpp"

#include <bit>
#include <utility>

#include "core/box.hpp"

namespace raymill {
namespace {

constexpr Index small_block_bytes = Index{16} << 20;
constexpr Index most_idle_small_bytes = Index{256} << 20;

}  // namespace

BlockCache::BlockCache(std::function<std::byte*(Index)> take, std::function<void(std::byte*)> free)
    : take_(std::move(take)), free_(std::move(free)) {}

BlockCache::~BlockCache() {
  for (const auto& [bytes, block] : idle_) free_(block);
}

Buffer BlockCache::allocate(Index bytes) {
  if (bytes < small_block_bytes)
    bytes = round_up(bytes, std::max<Index>(Index(std::bit_floor(std::uint64_t(bytes))) / 8, 512));
  std::byte* block = reuse_or_clear(bytes);
  return {block != nullptr ? block : take_(bytes), [this, bytes](std::byte* freed) {
            const std::scoped_lock lock(mutex_);
            idle_.emplace(bytes, freed);
          }};
}

Index BlockCache::idle_bytes() const {
  const std::scoped_lock lock(mutex_);
  Index total = 0;
  for (const auto& [bytes, block] : idle_) total += bytes;
  return total;
}

std::byte* BlockCache::reuse_or_clear(Index bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = idle_.extract(bytes)) return found.mapped();
  Index idle = 0;
  for (const auto& [size, block] : idle_) idle += size;
  if (bytes < small_block_bytes && idle < most_idle_small_bytes) return nullptr;
  for (const auto& [size, block] : std::exchange(idle_, {})) free_(block);
  return nullptr;
}

}  // namespace raymill
