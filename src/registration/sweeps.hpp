// Loops over the pixels of an image on all cores. Their results do not depend on how many those are.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "core/extremes.hpp"
#include "device/cpu/team.hpp"
#include "registration/plan.hpp"

namespace raymill::reg {

inline constexpr Index pixels_in_run = 1 << 15;

template <class Work>
void for_each_run(Index pixels, const Work& work) {
  cpu::for_each_item(ceil_div(pixels, pixels_in_run),
                     [&](Index run) { work(Range{run * pixels_in_run, std::min(pixels, (run + 1) * pixels_in_run)}); });
}

/// What `work` returns for each run.
template <class Work>
auto map_runs(Index pixels, const Work& work) {
  std::vector<decltype(work(Range{}))> results(ceil_div(pixels, pixels_in_run));
  for_each_run(pixels, [&](Range run) { results[run.begin / pixels_in_run] = work(run); });
  return results;
}

/// Combines `term(i)` on the calling thread, in several chains so that the compiler can use vectors.
template <class T, class Term, class Combine>
T fold(Range run, const Term& term, const Combine& combine) {
  constexpr Index chains = 16;
  std::array<T, chains> partial{};
  Index i = run.begin;
  for (; i + chains <= run.end; i += chains) {
#pragma GCC unroll 1
    for (Index chain = 0; chain < chains; ++chain) partial[chain] = combine(partial[chain], T(term(i + chain)));
  }
  for (; i < run.end; ++i) partial[0] = combine(partial[0], T(term(i)));
  return std::accumulate(partial.begin(), partial.end(), T{}, combine);
}

template <class Term>
double total_of(Index pixels, const Term& term) {
  const auto totals = map_runs(pixels, [&](Range run) { return fold<double>(run, term, std::plus()); });
  return std::reduce(totals.begin(), totals.end());
}

/// At least zero.
template <class Term>
float greatest_of(Index pixels, const Term& term) {
  const auto higher = [](float a, float b) { return greater(a, b); };
  return std::ranges::max(map_runs(pixels, [&](Range run) { return fold<float>(run, term, higher); }));
}

/// What `examine(y, x, found)` adds for all pixels, in their order. It is spared those for which `may_be(&pixel)` is
/// false, a quick test without branches that may look `margin` pixels to each side.
template <class T, class Test, class Examine>
std::vector<T> find_in(ImageView image, Index margin, const Test& may_be, const Examine& examine) {
  constexpr Index chunk = 64;
  const Index rows_in_run = ceil_div(pixels_in_run, image.columns);
  std::vector<std::vector<T>> runs(ceil_div(image.rows, rows_in_run));
  cpu::for_each_item(std::ssize(runs), [&](Index run) {
    for (Index y = run * rows_in_run; y < std::min(image.rows, (run + 1) * rows_in_run); ++y) {
      const float* row = &image.values[y * image.columns];
      const Index end = y >= margin && y < image.rows - margin ? image.columns - margin : 0;
      Index x = 0;
      for (; x < std::min(margin, end); ++x) examine(int(y), int(x), runs[run]);
      while (x < end) {
        const Index count = std::min(chunk, end - x);
        std::array<int, chunk> suspects;
        int any = 0;
        for (Index i = 0; i < count; ++i) any |= suspects[i] = int(may_be(row + x + i));
        for (Index i = 0; any != 0 && i < count; ++i) {
          if (suspects[i] != 0) examine(int(y), int(x + i), runs[run]);
        }
        x += count;
      }
      for (; x < image.columns; ++x) examine(int(y), int(x), runs[run]);
    }
  });
  std::vector<T> found;
  for (const std::vector<T>& run : runs) found.insert(found.end(), run.begin(), run.end());
  return found;
}

}  // namespace raymill::reg
