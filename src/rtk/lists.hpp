// How RTK completes a list that is too short.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace raymill::rtk {

/// `defaults`, with the first of them replaced by `given`.
template <class T, std::size_t Count>
std::array<T, Count> overlaid(std::array<T, Count> defaults, const std::vector<T>& given) {
  std::copy_n(given.begin(), std::min(Count, given.size()), defaults.begin());
  return defaults;
}

/// The first value stands for those that are left out.
template <std::size_t Count, class T>
std::optional<std::array<T, Count>> filled(const std::vector<T>& given) {
  if (given.empty()) return std::nullopt;
  std::array<T, Count> all{};
  all.fill(given[0]);
  return overlaid(all, given);
}

}  // namespace raymill::rtk
