#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "device/device.hpp"

namespace raymill {

/// Keeps freed blocks for the next job of the same shape, since taking and freeing GPU or pinned memory is slow.
/// A large request that no idle block fits frees them all, so budgets hold. Small blocks come in few sizes and are
/// kept up to a limit, so that threads with different small jobs do not free each other's.
class BlockCache {
 public:
  BlockCache(std::function<std::byte*(Index)> take, std::function<void(std::byte*)> free);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  Buffer allocate(Index bytes);
  [[nodiscard]] Index idle_bytes() const;

 private:
  std::byte* reuse_or_clear(Index bytes);

  std::function<std::byte*(Index)> take_;
  std::function<void(std::byte*)> free_;
  mutable std::mutex mutex_;
  std::multimap<Index, std::byte*> idle_;
};

}  // namespace raymill
