#include "registration/stuck_areas.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <ranges>
#include <utility>

#include "registration/defects.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr std::size_t least_pixels = 17;  // Smaller clusters are repaired.
constexpr std::array<std::pair<int, int>, 4> sides{{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};

using Pixels = std::vector<Index>;
using Marks = cpu::LargeVector<std::uint8_t>;
enum Mark : std::uint8_t { sound, suspect, taken };

/// The pixel so many steps to one side, if the image has it.
std::optional<Index> beside(ImageView image, Index pixel, std::pair<int, int> side, Index steps) {
  const Index y = pixel / image.columns + steps * side.first;
  const Index x = pixel % image.columns + steps * side.second;
  if (y < 0 || y >= image.rows || x < 0 || x >= image.columns) return std::nullopt;
  return y * image.columns + x;
}

/// The suspects that are joined to `seed`, which are marked as taken.
Pixels take_area(Index seed, Marks& marks, const Survey& seen) {
  Pixels area{seed};
  marks[seed] = taken;
  for (std::size_t next = 0; next < area.size(); ++next) {
    for (const auto& side : sides) {
      const std::optional<Index> near = beside(seen.mean, area[next], side, 1);
      if (!near || marks[*near] != suspect) continue;
      marks[*near] = taken;
      area.push_back(*near);
    }
  }
  return area;
}

/// Optics, and any movement, spread a real edge over more than one step. A bright spot's skirt falls quickly too, so
/// a bright area must be level up to its edge, and fall all the way there.
bool has_hard_edge(const Pixels& area, const Marks& marks, const Survey& seen) {
  const std::span mean = seen.mean.values;
  double level = 0;
  for (const Index pixel : area) level += mean[pixel] / double(area.size());
  const auto is_hard = [&](Index pixel, Index rim, Index beyond) {
    if (seen.least.values[beyond] == seen.most.values[beyond]) return false;
    const float step = mean[pixel] - mean[rim];
    const float skirt = std::abs(mean[beyond] - mean[rim]);
    if (step < 0) return seen.least.values[rim] > seen.most.values[pixel] && 3 * skirt < -step;
    return seen.most.values[rim] < seen.least.values[pixel] && 30 * skirt < step && 3 * step > level - mean[rim];
  };
  Index edge = 0;
  Index hard = 0;
  for (const Index pixel : area) {
    for (const auto& side : sides) {
      const std::optional<Index> rim = beside(seen.mean, pixel, side, 1);
      const std::optional<Index> beyond = beside(seen.mean, pixel, side, 2);
      if (!rim || !beyond || marks[*rim] != sound) continue;
      ++edge;
      hard += Index(is_hard(pixel, *rim, *beyond));
    }
  }
  return 3 * hard > 2 * edge;
}

/// Of the pixels that count and whose least and greatest values pass the test.
template <class Test>
void add_areas(const Test& is_suspect, const Survey& seen, const Image& weights, Pixels& found) {
  Marks marks(seen.mean.pixels());
  for_each_run(std::ssize(marks), [&](Range run) {
    const float* least = seen.least.values.data();
    const float* most = seen.most.values.data();
    std::uint8_t* own = marks.data();
    const Test test = is_suspect;
    for (Index i = run.begin; i < run.end; ++i) own[i] = test(least[i], most[i]) ? suspect : sound;
    for (Index i = run.begin; !weights.empty() && i < run.end; ++i)
      own[i] = weights.values[i] == 0 ? sound : Mark(own[i]);
  });
  for (Index seed = 0; const void* next = std::memchr(marks.data() + seed, suspect, marks.size() - seed);) {
    seed = static_cast<const std::uint8_t*>(next) - marks.data();
    const Pixels area = take_area(seed, marks, seen);
    if (area.size() >= least_pixels && has_hard_edge(area, marks, seen))
      found.insert(found.end(), area.begin(), area.end());
  }
}

/// The value that sorting would put at `rank`. All cores count its bits out, a few at a time.
float value_of_rank(ImageView image, Index rank) {
  constexpr std::uint32_t sign = 1U << 31U;
  constexpr unsigned bits = 11;
  const auto key_of = [](float value) {
    const auto plain = std::bit_cast<std::uint32_t>(value);
    return std::uint64_t((plain & sign) != 0 ? ~plain : plain | sign);
  };
  std::uint64_t known = 0;
  for (const unsigned shift : {2 * bits, bits, 0U}) {
    using Counts = std::array<std::uint16_t, 1U << bits>;
    static_assert(pixels_in_run < 1 << 16);
    const std::vector<Counts> runs = map_runs(image.pixels(), [=](Range run) {
      Counts counts{};
      for (const float value : image.values.subspan(run.begin, run.size())) {
        if (const std::uint64_t digit = (key_of(value) >> shift) - (known << bits); digit < counts.size())
          ++counts[digit];
      }
      return counts;
    });
    std::array<Index, 1U << bits> totals{};
    for (const Counts& counts : runs) std::ranges::transform(totals, counts, totals.begin(), std::plus());
    std::size_t digit = 0;
    while (rank >= totals[digit]) rank -= totals[digit++];
    known = (known << bits) + digit;
  }
  return std::bit_cast<float>((known & sign) != 0 ? std::uint32_t(known) ^ sign : ~std::uint32_t(known));
}

/// Twice what nine tenths of the pixels never pass.
float far_above_the_rest(const Survey& seen) {
  const float tenth = value_of_rank(seen.most, seen.most.pixels() - seen.most.pixels() / 10);
  return tenth + std::abs(tenth);
}

}  // namespace

bool mask_stuck_areas(const Stack& frames, const Survey& seen, Calibration& calibration, const Aligner& align) {
  Pixels stuck;
  add_areas([](float least, float most) { return least == most; }, seen, calibration.weights, stuck);
  add_areas([high = far_above_the_rest(seen)](float least, float /*most*/) { return least > high; }, seen,
            calibration.weights, stuck);
  if (stuck.empty()) return false;
  Image mask(seen.mean.rows, seen.mean.columns);
  for (const Index pixel : stuck) mask.values[pixel] = 1;
  const auto is_left = [&](Index pixel) {
    return mask.values[pixel] == 0 && (calibration.weights.empty() || calibration.weights.values[pixel] > 0);
  };
  if (std::ranges::none_of(std::views::iota(Index{0}, seen.mean.pixels()), is_left)) return false;

  Calibration masked = calibration;
  add_mask(mask, masked);
  Stack rest = joined(frames);
  cpu::for_each_item(rest.shape[0], [&](Index at) {
    for (const Index pixel : stuck) rest.frame(at).data[pixel] = 0;
  });
  if (2 * good_among(align(rest, masked)) <= std::max<Index>(frames.shape[0], 2)) return false;
  calibration = std::move(masked);
  return true;
}

}  // namespace raymill::reg
