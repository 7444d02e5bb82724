// A bitonic sort of one line in vectors. A float made double has 29 bits to spare, which carry the place that it came
// from, so that exchanging two samples is a minimum and a maximum.
#include <array>
#include <bit>

#include "correct/stripes/cpu/backend.hpp"
#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "correct/stripes/cpu/sort.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> wide;
constexpr Index width = HWY_LANES(double);
constexpr std::int64_t place_bits = (1 << 29) - 1;

/// The spare bits make a negative number smaller, so there places count down.
std::int64_t coded_place(std::int64_t place, std::int64_t key) { return (place ^ (key >> 63)) & place_bits; }

/// `count` vectors, a power of two. Sorted, they hold key `lane * count + vector` at each vector and lane.
struct Keys {
  double* data;
  Index count;

  [[nodiscard]] HWY_INLINE auto load(Index vector) const { return hn::Load(wide, data + vector * width); }
  HWY_INLINE void store(hn::Vec<decltype(wide)> keys, Index vector) const {
    hn::Store(keys, wide, data + vector * width);
  }

  /// Orders vector i of each group of `size` with vector `size` - 1 - i.
  void fold(Index size) const {
    for (Index group = 0; group < count; group += size) {
      for (Index low = group, high = group + size - 1; low < high; ++low, --high) {
        const auto a = load(low);
        const auto b = load(high);
        store(hn::Min(a, b), low);
        store(hn::Max(a, b), high);
      }
    }
  }

  /// Orders vectors that are `nearest` * `Ways` / 2 apart, then half as far, down to `nearest`, within registers.
  template <Index Ways>
  void clean_stages(Index nearest) const {
    for (Index group = 0; group < count; group += Ways * nearest) {
      for (Index first = group; first < group + nearest; ++first) {
        std::array<hn::Vec<decltype(wide)>, Ways> held;
        RM_UNROLL
        for (Index i = 0; i < Ways; ++i) held[i] = load(first + i * nearest);
        RM_UNROLL
        for (int stage = std::bit_width(std::uint64_t{Ways}) - 2; stage >= 0; --stage) {
          RM_UNROLL
          for (Index i = 0; i < Ways; ++i) {
            const Index other = i | (1 << stage);
            if (other == i) continue;
            const auto least = hn::Min(held[i], held[other]);
            held[other] = hn::Max(held[i], held[other]);
            held[i] = least;
          }
        }
        RM_UNROLL
        for (Index i = 0; i < Ways; ++i) store(held[i], first + i * nearest);
      }
    }
  }

  /// Sorts each group of `size` vectors whose lanes are bitonic.
  void clean(Index size) const {
    for (; size >= 8; size /= 8) clean_stages<8>(size / 8);
    if (size == 4) clean_stages<4>(1);
    if (size == 2) clean_stages<2>(1);
  }

  /// Orders lane l with lane l ^ `lanes` of the same vector, or with `mirror` of the one as far from the other end.
  void cross(Index lanes, bool mirror) const {
    HWY_ALIGN std::array<std::int64_t, width> partners;
    HWY_ALIGN std::array<double, width> rises;
    for (Index lane = 0; lane < width; ++lane) {
      partners[lane] = lane ^ lanes;
      rises[lane] = double(partners[lane] - lane);
    }
    const auto swap = hn::SetTableIndices(wide, partners.data());
    const auto is_lower = hn::Load(wide, rises.data()) > hn::Zero(wide);
    for (Index vector = 0; vector < (mirror ? count / 2 : count); ++vector) {
      const Index other = mirror ? count - 1 - vector : vector;
      const auto a = load(vector);
      const auto b = hn::TableLookupLanes(load(other), swap);
      const auto least = hn::Min(a, b);
      const auto most = hn::Max(a, b);
      store(hn::IfThenElse(is_lower, least, most), vector);
      if (mirror) store(hn::TableLookupLanes(hn::IfThenElse(is_lower, most, least), swap), other);
    }
  }

  void sort() const {
    for (Index size = 2; size <= count; size *= 2) {
      fold(size);
      clean(size / 2);
    }
    for (Index lanes = 2; lanes <= width; lanes *= 2) {
      cross(lanes - 1, true);
      for (Index distance = lanes / 4; distance >= 1; distance /= 2) cross(distance, false);
      clean(count);
    }
  }
};

/// `scratch` has `padded` keys, a power of two that fills two vectors at least.
void sort_line(float* values, int* sources, Index length, double* scratch, Index padded) {
  for (Index place = 0; place < length; ++place) {
    const auto key = std::bit_cast<std::int64_t>(double(values[place] + 0.0F));  // The sum turns -0 into 0.
    scratch[place] = std::bit_cast<double>(key | coded_place(place, key));
  }
  std::fill(scratch + length, scratch + padded, INFINITY);
  const Keys keys{scratch, padded / width};
  keys.sort();
  for (Index lane = 0, rank = 0; rank < length; ++lane) {
    for (Index vector = 0; vector < keys.count && rank < length; ++vector, ++rank) {
      const auto key = std::bit_cast<std::int64_t>(scratch[vector * width + lane]);
      values[rank] = float(std::bit_cast<double>(key & ~place_bits));
      sources[rank] = int(coded_place(key, key));
    }
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(sort_line);

namespace {

class Sorter final : public LineSorter {
 public:
  Sorter(Index most_lines, Index length, Layout& layout)
      : padded_(Index(std::bit_ceil(std::uint64_t(std::max<Index>(length, most_lanes))))),
        team_(2 * padded_, most_lines, layout) {}

  void sort(const Lines& lines, int* sources, Workspace& workspace) const override {
    constexpr Index run = 16;
    team_.for_each_item(ceil_div(lines.count(), run), workspace, [&](Index item, float* scratch) {
      auto* keys = reinterpret_cast<double*>(scratch);
      for (Index line = item * run; line < std::min(lines.count(), (item + 1) * run); ++line) {
        HWY_DYNAMIC_DISPATCH(sort_line)(lines[line], sources + line * lines.pitch, lines.length, keys, padded_);
      }
    });
  }

 private:
  Index padded_;
  Team team_;
};

}  // namespace

std::unique_ptr<LineSorter> make_line_sorter(Index most_lines, Index length, Layout& layout) {
  return std::make_unique<Sorter>(most_lines, length, layout);
}

}  // namespace raymill::cpu
#endif
