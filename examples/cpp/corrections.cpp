// Turns counts in memory into line integrals, and removes a zinger on the way.
#include <raymill/correct.hpp>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  constexpr raymill::Index views = 8;
  constexpr raymill::Index side = 32;
  const std::vector<std::uint16_t> dark(side * side, 100);
  const std::vector<std::uint16_t> flat(side * side, 2100);
  std::vector<std::uint16_t> counts(views * side * side, 1100);  // Half of the beam passes, so the answer is ln 2.
  counts[5 * side + 7] = 60000;

  const auto frames = [](const std::vector<std::uint16_t>& data, raymill::Index count) {
    return raymill::ConstArray{.data = data.data(), .type = raymill::DataType::uint16, .shape = {count, side, side}};
  };
  raymill::ReconJob job;
  job.steps.zingers = 0.04;

  const raymill::Engine engine;
  std::vector<float> integrals(counts.size());
  correct(engine, {.projections = frames(counts, views), .flats = frames(flat, 1), .darks = frames(dark, 1)},
          {.data = integrals.data(), .shape = {views, side, side}}, job);

  const auto [least, greatest] = std::ranges::minmax(integrals);
  std::cout << least << ' ' << greatest << '\n';
}
