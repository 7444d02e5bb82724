#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace raymill::cpu {

/// For memory that has not been touched yet.
inline void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
}

/// Leaves new values unset, in huge pages, so that the threads that fill them share the cost of taking the memory.
template <class T>
struct UnsetAllocator : std::allocator<T> {
  using std::allocator<T>::allocator;

  T* allocate(std::size_t count) {
    T* values = std::allocator<T>::allocate(count);
    prefer_huge_pages(values, count * sizeof(T));
    return values;
  }

  void construct(T* /*place*/) {}
};

template <class T>
using LargeVector = std::vector<T, UnsetAllocator<T>>;

}  // namespace raymill::cpu
