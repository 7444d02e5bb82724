// One file that many threads fill at once.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "io/raw_array.hpp"

namespace raymill {

/// Linux lets one thread at a time write to a file, but any number fault in its pages. On a RAM disk, where the copy
/// is all the work, a thread that would have to wait therefore copies into a mapping, at about half the speed.
class SharedFile {
 public:
  /// Keeps what the file holds, and lengthens it to `bytes`.
  SharedFile(const std::filesystem::path& path, Index bytes);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  void write(const RawLayout& layout, const Box& box, const ConstArray& from) const;
  void close() { file_.close(); }

 private:
  /// Threads queue for a file's page table: with 2 MB pages, 16 of them wrote 24 GB/s instead of 4.
  void use_huge_pages(const RawLayout& layout, const Box& box) const;

  File file_;
  std::span<std::byte> mapping_;  ///< Empty where plain writes are better.
  mutable std::vector<std::once_flag> collapsed_;
  mutable std::mutex plain_turn_;
};

}  // namespace raymill
