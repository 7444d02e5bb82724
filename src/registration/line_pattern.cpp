#include "registration/line_pattern.hpp"

#include <numbers>
#include <numeric>

#include "device/cpu/team.hpp"
#include "registration/defects.hpp"

namespace raymill::reg {
namespace {

/// The sum of each column, or of each row, over a `stretch` of it.
template <class Sum>
std::vector<Sum> profile_of(ImageView image, bool of_columns, Range stretch) {
  constexpr Index together = 256;
  std::vector<Sum> sums(of_columns ? image.columns : image.rows);
  cpu::for_each_item(ceil_div(std::ssize(sums), together), [&](Index part) {
    const Range lines = intersect(Range{0, std::ssize(sums)}, {part * together, (part + 1) * together});
    if (of_columns) {
      for (Index y = stretch.begin; y < stretch.end; ++y) {
        for (Index x = lines.begin; x < lines.end; ++x) sums[x] += image(y, x);
      }
      return;
    }
    for (Index y = lines.begin; y < lines.end; ++y) {
      const auto row = image.values.subspan(y * image.columns + stretch.begin, stretch.size());
      sums[y] = std::accumulate(row.begin(), row.end(), Sum{});
    }
  });
  return sums;
}

bool are_jagged_alike(const std::vector<double>& first, const std::vector<double>& second) {
  constexpr double least_deviations = 5;  // Neighbours are correlated, so this is about 3.5 true ones.
  const auto fourth_difference = [](const double* at) { return at[-2] - 4 * at[-1] + 6 * at[0] - 4 * at[1] + at[2]; };
  double alike = 0;
  double unlike = 0;
  for (std::size_t i = 2; i + 2 < first.size(); ++i) {
    const double product = fourth_difference(&first[i]) * fourth_difference(&second[i]);
    alike += double(product > 0);
    unlike += double(product < 0);
  }
  return alike - unlike > least_deviations * std::sqrt(alike + unlike);
}

/// Whether the level jumps from one column to the next, or one row to the next, nearly all the way along them. That
/// is the border of a band of gain: a real edge is softer or shorter.
bool has_border(ImageView image, bool between_columns) {
  constexpr Index parts = 8;
  const Index lines = between_columns ? image.columns : image.rows;
  const Index length = between_columns ? image.rows : image.columns;
  std::vector<std::vector<float>> profiles(parts);
  cpu::for_each_item(parts, [&](Index part) {
    const Range stretch{ceil_div(part * length, parts), ceil_div((part + 1) * length, parts)};
    profiles[part] = profile_of<float>(image, between_columns, stretch);
  });
  std::vector<Index> votes(lines);
  for (const std::vector<float>& profile : profiles) {
    const auto bend = [&](Index i) { return profile[i - 1] - 2 * profile[i] + profile[i + 1]; };
    std::vector<float> bends;
    for (Index i = 1; i + 1 < lines; ++i) bends.push_back(std::abs(bend(i)));
    const float usual = median_of(bends);
    for (Index i = 3; i + 2 < lines; ++i) {
      const float jump = std::abs(bend(i - 1) - bend(i)) / 2;
      const float skirt = std::max(std::abs(bend(i - 2)), std::abs(bend(i + 1)));
      votes[i] += Index(jump > 4 * usual && jump > 3 * skirt && jump > 1e-3F * std::abs(profile[i]));
    }
  }
  return 4 * std::ranges::max(votes) >= 3 * parts;
}

/// In the layout of `transform`.
struct Spectrum {
  Complex operator()(Index ky, Index kx) const {
    const float* place = values + transform.place_of(ky, kx);
    return {place[0], place[transform.lanes]};
  }

  const cpu::FrameTransform& transform;
  const float* values;
};

/// The power that two spectra share, beyond what is usual at the same distance from the origin.
class Excess {
 public:
  Excess(LineKinds lines, Spectrum first, Spectrum second)
      : setup_(first.transform.setup),
        width_(setup_.width),
        height_(setup_.height),
        lines_(lines),
        first_(first),
        second_(second) {
    constexpr Index together = 2048;
    const Index stride = setup_.bins() / (1 << 16) * 2 + 1;
    std::vector<std::pair<int, float>> samples(ceil_div(setup_.bins(), stride));
    cpu::for_each_item(ceil_div(std::ssize(samples), together), [&](Index part) {
      for (Index at = part * together; at < std::min((part + 1) * together, std::ssize(samples)); ++at) {
        const int ky = int(at * stride) / width_;
        const int kx = int(at * stride) % width_;
        samples[at] = {ring_at(setup_, ky, kx),
                       std::sqrt(power_of(first(ky, kx))) * std::sqrt(power_of(second(ky, kx)))};
      }
    });
    std::vector<std::vector<float>> rings(setup_.rings + 1);
    for (const auto& [ring, power] : samples) rings[ring].push_back(power);
    usual_.resize(rings.size());
    cpu::for_each_item(std::ssize(rings), [&](Index ring) {
      if (!rings[ring].empty()) usual_[ring] = median_of(rings[ring]) / std::numbers::ln2_v<float>;
    });
  }

  // A pattern is as strong at the highest frequencies as anywhere; a real edge is not.
  [[nodiscard]] float in_row(int ky) const { return level_of(ky * width_ + width_ / 4, 1, width_ / 4); }
  [[nodiscard]] float in_column(int kx) const { return level_of(height_ / 4 * width_ + kx, width_, height_ / 4); }

 private:
  /// Zero unless too many of the bins are above the usual for chance. The median ignores a lattice's spots.
  [[nodiscard]] float level_of(int start, int stride, int count) const {
    // The steps of a few bands cancel at some frequencies.
    const float least_deviations = lines_.has_bands ? 2 : 3.5F;
    std::vector<float> excess;
    excess.reserve(count);
    for (int bin = start; std::ssize(excess) < count; bin += stride) {
      const int ky = bin / width_;
      const int kx = bin % width_;
      excess.push_back((first_(ky, kx) * conjugate(second_(ky, kx))).re - usual_[ring_at(setup_, ky, kx)]);
    }
    const auto above = std::ranges::count_if(excess, [](float value) { return value > 0; });
    return float(2 * above - count) > least_deviations * std::sqrt(float(count)) ? median_of(excess) : 0;
  }

  const Setup& setup_;
  int width_;
  int height_;
  LineKinds lines_;
  Spectrum first_;
  Spectrum second_;
  std::vector<float> usual_;  ///< Each ring's mean, from its median: power is distributed exponentially.
};

}  // namespace

std::optional<LinePattern> find_line_pattern(const Survey& frames) {
  std::array<bool, 2> is_jagged{};  // In columns, and in rows.
  std::array<bool, 2> has_bands{};
  cpu::for_each_item(4, [&](Index task) {
    const Index axis = task % 2;
    if (task >= 2) {
      has_bands[axis] = has_border(frames.mean, axis == 0);
      return;
    }
    const Range all{0, axis == 0 ? frames.mean.rows : frames.mean.columns};
    is_jagged[axis] = are_jagged_alike(profile_of<double>(frames.halves[0], axis == 0, all),
                                       profile_of<double>(frames.halves[1], axis == 0, all));
  });
  const LineKinds kinds{is_jagged[0] || has_bands[0], is_jagged[1] || has_bands[1], has_bands[0] || has_bands[1]};
  if (!kinds.in_columns && !kinds.in_rows) return std::nullopt;
  const auto halves = std::make_shared<std::array<Image, 2>>();
  cpu::for_each_item(2, [&](Index half) { (*halves)[half] = Image(frames.halves[half]); });
  return LinePattern{kinds, halves};
}

void drop_line_pattern(const cpu::FrameTransform& transform, LineKinds lines, std::array<const float*, 2> halves,
                       float* base) {
  constexpr float least_ratio = 100;
  const Setup& setup = transform.setup;
  const Excess fixed(lines, {transform, halves[0]}, {transform, halves[1]});
  const bool drops_rows = lines.in_columns && fixed.in_row(0) > 0;
  const bool drops_columns = lines.in_rows && fixed.in_column(0) > 0;
  if (!drops_rows && !drops_columns) return;
  // Gain multiplies the scene, which spreads the pattern off the axes. That part moves, so only the base shows it.
  const Excess own(lines, {transform, base}, {transform, base});
  std::vector<float> in_rows(setup.height / 2);
  std::vector<float> in_columns(setup.width);
  if (drops_rows) {
    cpu::for_each_item(setup.height / 2,
                       [&](Index ky) { in_rows[ky] = std::max(fixed.in_row(int(ky)), own.in_row(int(ky))); });
  }
  if (drops_columns) {
    cpu::for_each_item(setup.width,
                       [&](Index kx) { in_columns[kx] = std::max(fixed.in_column(int(kx)), own.in_column(int(kx))); });
  }
  // The levels are those of the highest frequencies, and a step's power rises from there.
  const auto rises = [&](int length) {
    std::vector<float> values(length, 1);
    for (int frequency = 0; lines.has_bands && frequency < length; ++frequency) {
      const float sine = std::sin(std::numbers::pi_v<float> * float(std::max(frequency, 1)) / float(length));
      values[frequency] = 1 / (sine * sine);
    }
    return values;
  };
  const std::vector<float> along_x = rises(setup.width);
  const std::vector<float> along_y = rises(setup.height);
  cpu::for_each_item(transform.blocks, [&](Index block) {
    transform.for_each_place(block, [&](Index bin, Index place) {
      const int ky = int(bin) / setup.width;
      const int kx = int(bin) % setup.width;
      const float pattern = in_rows[ky] * along_x[kx] + in_columns[kx] * along_y[ky];
      if (!(power_of({base[place], base[place + transform.lanes]}) < least_ratio * pattern)) return;
      // The corners measure the noise.
      if (ring_at(setup, ky, kx) < setup.first_corner) base[place] = base[place + transform.lanes] = 0;
    });
  });
}

}  // namespace raymill::reg
