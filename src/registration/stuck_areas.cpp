#include "registration/stuck_areas.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <ranges>

#include "registration/defects.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr Index least_pixels = 17;  // Smaller clusters are repaired.

using Area = std::vector<Range>;  ///< Runs of pixels, each within a row.
using Marks = cpu::LargeVector<std::uint8_t>;
enum Mark : std::uint8_t { sound, suspect, taken };

Index size_of(const Area& area) {
  return std::transform_reduce(area.begin(), area.end(), Index{0}, std::plus(), std::mem_fn(&Range::size));
}

/// The suspects that are joined to `seed`, which are marked as taken.
Area take_area(Index seed, Index columns, Marks& marks) {
  Area area;
  const auto take_run = [&](Index pixel) {
    const Index row = pixel - pixel % columns;
    Range run{pixel, pixel + 1};
    while (run.begin > row && marks[run.begin - 1] == suspect) --run.begin;
    while (run.end < row + columns && marks[run.end] == suspect) ++run.end;
    std::fill_n(&marks[run.begin], run.size(), taken);
    area.push_back(run);
  };
  take_run(seed);
  for (std::size_t next = 0; next < area.size();) {
    const Range run = area[next++];  // A copy, as the area grows.
    for (const Index step : {-columns, columns}) {
      const Range beside = intersect(Range{run.begin + step, run.end + step}, {0, std::ssize(marks)});
      for (Index pixel = beside.begin; pixel < beside.end; ++pixel) {
        if (marks[pixel] == suspect) take_run(pixel);
      }
    }
  }
  return area;
}

/// Optics, and any movement, spread a real edge over more than one step. A bright spot's skirt falls quickly too, so
/// a bright area must be level up to its edge, and fall all the way there.
bool has_hard_edge(const Area& area, const Marks& marks, const Survey& seen) {
  const std::span mean = seen.mean.values;
  double level = 0;
  for (const Range& run : area) level = std::accumulate(mean.begin() + run.begin, mean.begin() + run.end, level);
  level /= double(size_of(area));
  const auto is_hard = [&](Index pixel, Index rim, Index beyond) {
    if (seen.least.values[beyond] == seen.most.values[beyond]) return false;
    const float step = mean[pixel] - mean[rim];
    const float skirt = std::abs(mean[beyond] - mean[rim]);
    if (step < 0) return seen.floor.values[rim] > seen.ceiling.values[pixel] && 3 * skirt < -step;
    return seen.ceiling.values[rim] < seen.floor.values[pixel] && 30 * skirt < step && 3 * step > level - mean[rim];
  };
  Index edge = 0;
  Index hard = 0;
  const auto look = [&](Range pixels, Index step) {
    for (Index pixel = pixels.begin; pixel < pixels.end; ++pixel) {
      if (marks[pixel + step] != sound) continue;
      ++edge;
      hard += Index(is_hard(pixel, pixel + step, pixel + 2 * step));
    }
  };
  const Index columns = seen.mean.columns;
  for (const Range& run : area) {
    const Index y = run.begin / columns;
    if (y >= 2) look(run, -columns);
    if (y + 2 < seen.mean.rows) look(run, columns);
    if (run.begin - y * columns >= 2) look({run.begin, run.begin + 1}, -1);
    if (run.end - y * columns + 2 <= columns) look({run.end - 1, run.end}, 1);
  }
  return 3 * hard > 2 * edge;
}

/// Of the pixels that count and whose floor and ceiling pass the test.
template <class Test>
void add_areas(const Test& is_suspect, const Survey& seen, const Image& weights, Area& found) {
  Marks marks(seen.mean.pixels());
  for_each_run(std::ssize(marks), [&](Range run) {
    const float* floor = seen.floor.values.data();
    const float* ceiling = seen.ceiling.values.data();
    std::uint8_t* own = marks.data();
    const Test test = is_suspect;
    for (Index i = run.begin; i < run.end; ++i) own[i] = test(floor[i], ceiling[i]) ? suspect : sound;
    for (Index i = run.begin; !weights.empty() && i < run.end; ++i)
      own[i] = weights.values[i] == 0 ? sound : Mark(own[i]);
  });
  for (Index seed = 0; const void* next = std::memchr(marks.data() + seed, suspect, marks.size() - seed);) {
    seed = static_cast<const std::uint8_t*>(next) - marks.data();
    const Area area = take_area(seed, seen.mean.columns, marks);
    if (size_of(area) >= least_pixels && has_hard_edge(area, marks, seen))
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

/// Twice what nine tenths of the pixels hardly ever pass.
float far_above_the_rest(const Survey& seen) {
  const float tenth = value_of_rank(seen.ceiling, seen.ceiling.pixels() - seen.ceiling.pixels() / 10);
  return tenth + std::abs(tenth);
}

}  // namespace

bool mask_stuck_areas(const Stack& frames, const Survey& seen, Calibration& calibration, const Aligner& align) {
  const auto change = [least = seen.least.values, most = seen.most.values](Index i) { return most[i] - least[i]; };
  if (greatest_of(seen.mean.pixels(), change) == 0) return false;  // A hard edge has a side that changes.
  Area stuck;
  add_areas([](float floor, float ceiling) { return floor == ceiling; }, seen, calibration.weights, stuck);
  add_areas([high = far_above_the_rest(seen)](float floor, float /*ceiling*/) { return floor > high; }, seen,
            calibration.weights, stuck);
  if (stuck.empty()) return false;
  Image mask(seen.mean.rows, seen.mean.columns);
  for (const Range& run : stuck) std::fill_n(&mask.values[run.begin], run.size(), 1.F);
  const auto is_left = [&](Index pixel) {
    return mask.values[pixel] == 0 && (calibration.weights.empty() || calibration.weights.values[pixel] > 0);
  };
  if (std::ranges::none_of(std::views::iota(Index{0}, seen.mean.pixels()), is_left)) return false;

  Calibration masked = calibration;
  add_mask(mask, masked);
  Stack rest = joined(frames);
  cpu::for_each_item(rest.shape[0], [&](Index at) {
    for (const Range& run : stuck) std::fill_n(rest.frame(at).data + run.begin, run.size(), 0.F);
  });
  if (2 * good_among(align(rest, masked).shifts) <= std::max<Index>(seen.frames_counted, 2)) return false;
  calibration = std::move(masked);
  return true;
}

}  // namespace raymill::reg
