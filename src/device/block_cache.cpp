#include "device/block_cache.hpp"

#include <utility>

namespace raymill {

BlockCache::BlockCache(std::function<std::byte*(Index)> take, std::function<void(std::byte*)> free)
    : take_(std::move(take)), free_(std::move(free)) {}

BlockCache::~BlockCache() {
  for (const auto& [bytes, block] : idle_) free_(block);
}

Buffer BlockCache::allocate(Index bytes) {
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
  for (const auto& [size, block] : std::exchange(idle_, {})) free_(block);
  return nullptr;
}

}  // namespace raymill
