#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace raymill::cpu {

/// Leaves new values unset, in huge pages, so that the threads that fill them share the cost of taking the memory.
template <class T>
struct UnsetAllocator : std::allocator<T> {
  using std::allocator<T>::allocator;

  T* allocate(std::size_t count) {
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    T* values = std::allocator<T>::allocate(count);
    void* pages = values;
    std::size_t bytes = count * sizeof(T);
    if (std::align(huge_page, huge_page, pages, bytes) != nullptr) madvise(pages, bytes, MADV_HUGEPAGE);
    return values;
  }

  void construct(T* /*place*/) {}
};

template <class T>
using LargeVector = std::vector<T, UnsetAllocator<T>>;

}  // namespace raymill::cpu
