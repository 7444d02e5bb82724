#include "registration/line_pattern.hpp"

#include <numbers>

#include "registration/defects.hpp"

namespace raymill::reg {
namespace {

/// The sum of each column and of each row.
struct Profiles {
  explicit Profiles(const Image& image) : columns(image.columns), rows(image.rows) {
    for (Index y = 0; y < image.rows; ++y) {
      for (Index x = 0; x < image.columns; ++x) {
        columns[x] += image(y, x);
        rows[y] += image(y, x);
      }
    }
  }

  std::vector<double> columns;
  std::vector<double> rows;
};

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
bool has_border(const Image& image, bool between_columns) {
  constexpr Index parts = 8;
  const Index lines = between_columns ? image.columns : image.rows;
  const Index length = between_columns ? image.rows : image.columns;
  std::vector<std::vector<float>> profiles(parts, std::vector<float>(lines));
  for (Index y = 0; y < image.rows; ++y) {
    for (Index x = 0; x < image.columns; ++x) {
      profiles[(between_columns ? y : x) * parts / length][between_columns ? x : y] += image(y, x);
    }
  }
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

/// The power that two spectra share, beyond what is usual at the same distance from the origin.
class Excess {
 public:
  Excess(const Plan& plan, const Spectrum& first, const Spectrum& second)
      : plan_(plan), width_(plan.setup.width), height_(plan.setup.height), first_(first), second_(second) {
    std::vector<std::vector<float>> rings(plan.setup.rings + 1);
    const int stride = plan.setup.bins() / (1 << 16) * 2 + 1;
    for (int bin = 0; bin < plan.setup.bins(); bin += stride) {
      rings[plan.ring_of[bin]].push_back(std::sqrt(power_of(first[bin])) * std::sqrt(power_of(second[bin])));
    }
    for (auto& ring : rings) usual_.push_back(ring.empty() ? 0 : median_of(ring) / std::numbers::ln2_v<float>);
  }

  // A pattern is as strong at the highest frequencies as anywhere; a real edge is not.
  [[nodiscard]] float in_row(int ky) const { return level_of(ky * width_ + width_ / 4, 1, width_ / 4); }
  [[nodiscard]] float in_column(int kx) const { return level_of(height_ / 4 * width_ + kx, width_, height_ / 4); }

 private:
  [[nodiscard]] float shared(int bin) const { return (first_[bin] * conjugate(second_[bin])).re; }

  /// Zero unless too many of the bins are above the usual for chance. The median ignores a lattice's spots.
  [[nodiscard]] float level_of(int start, int stride, int count) const {
    // The steps of a few bands cancel at some frequencies.
    const float least_deviations = plan_.calibration.lines->has_bands ? 2 : 3.5F;
    std::vector<float> excess;
    for (int bin = start; std::ssize(excess) < count; bin += stride) {
      excess.push_back(shared(bin) - usual_[plan_.ring_of[bin]]);
    }
    const auto above = std::ranges::count_if(excess, [](float value) { return value > 0; });
    return float(2 * above - count) > least_deviations * std::sqrt(float(count)) ? median_of(excess) : 0;
  }

  const Plan& plan_;
  int width_;
  int height_;
  const Spectrum& first_;
  const Spectrum& second_;
  std::vector<float> usual_;  ///< Each ring's mean, from its median: power is distributed exponentially.
};

}  // namespace

std::optional<LinePattern> find_line_pattern(const Stack& frames) {
  // A lone frame serves as both halves.
  LinePattern lines{{frames.mean(0, 2), frames.mean(frames.shape[0] > 1 ? 1 : 0, 2)}};
  const Profiles first(lines.halves[0]);
  const Profiles second(lines.halves[1]);
  lines.in_columns = are_jagged_alike(first.columns, second.columns);
  lines.in_rows = are_jagged_alike(first.rows, second.rows);
  const Image mean = frames.mean(0, 1);
  if (has_border(mean, true)) lines.in_columns = lines.has_bands = true;
  if (has_border(mean, false)) lines.in_rows = lines.has_bands = true;
  if (!lines.in_columns && !lines.in_rows) return std::nullopt;
  return lines;
}

void drop_line_pattern(const Plan& plan, const LinePattern& lines, const std::array<Spectrum, 2>& halves,
                       Spectrum& base) {
  constexpr float least_ratio = 100;
  const Setup& setup = plan.setup;
  const Excess fixed(plan, halves[0], halves[1]);
  // Gain multiplies the scene, which spreads the pattern off the axes. That part moves, so only the base shows it.
  const Excess own(plan, base, base);
  std::vector<float> in_rows(setup.height / 2);
  std::vector<float> in_columns(setup.width);
  if (lines.in_columns && fixed.in_row(0) > 0) {
    for (int ky = 0; ky < setup.height / 2; ++ky) in_rows[ky] = std::max(fixed.in_row(ky), own.in_row(ky));
  }
  if (lines.in_rows && fixed.in_column(0) > 0) {
    for (int kx = 0; kx < setup.width; ++kx) in_columns[kx] = std::max(fixed.in_column(kx), own.in_column(kx));
  }
  // The levels are those of the highest frequencies, and a step's power rises from there.
  const auto rise = [&](int frequency, int length) {
    const float sine = std::sin(std::numbers::pi_v<float> * float(std::max(frequency, 1)) / float(length));
    return lines.has_bands ? 1 / (sine * sine) : 1;
  };
  for (int bin = 0; bin < setup.bins(); ++bin) {
    const int ky = bin / setup.width;
    const int kx = bin % setup.width;
    const float pattern = in_rows[ky] * rise(kx, setup.width) + in_columns[kx] * rise(ky, setup.height);
    const bool is_corner = plan.ring_of[bin] >= setup.first_corner;  // These measure the noise.
    if (!is_corner && power_of(base[bin]) < least_ratio * pattern) base[bin] = {};
  }
}

}  // namespace raymill::reg
