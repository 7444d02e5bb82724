#include "steps/oracles.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace raymill::test::oracle {
namespace {

using std::numbers::pi;
using Line = std::vector<double>;
using Sinogram = std::vector<Line>;  // By column, then view.
using Complex = std::complex<double>;

Index reflected(Index index, Index count) {
  while (index < 0 || index >= count) index = index < 0 ? -1 - index : 2 * count - 1 - index;
  return index;
}

double median(Line values) {
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

double mean(const Line& values, Index dropped = 0) {
  return std::accumulate(values.begin() + dropped, values.end() - dropped, 0.0) /
         double(std::ssize(values) - 2 * dropped);
}

Line running_median(const Line& values, Index window) {
  Line medians;
  for (Index centre = 0; centre < std::ssize(values); ++centre) {
    Line near(window);
    for (Index i = 0; i < window; ++i) near[i] = values[reflected(centre + i - window / 2, std::ssize(values))];
    medians.push_back(median(near));
  }
  return medians;
}

Sinogram transposed(const Sinogram& lines) {
  Sinogram turned(lines.front().size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) turned[i].push_back(line[i]);
  }
  return turned;
}

template <class Map>
auto each(const Sinogram& lines, const Map& map) {
  std::vector<decltype(map(lines[0]))> mapped(lines.size());
  std::ranges::transform(lines, mapped.begin(), map);
  return mapped;
}

template <class Map>
Sinogram each_across(const Sinogram& lines, const Map& map) {
  return transposed(each(transposed(lines), map));
}

Line sorted(Line line) {
  std::ranges::sort(line);
  return line;
}

/// `ranked`, which rises, in the order that `line` has.
Line arranged_like(const Line& line, const Line& ranked) {
  std::vector<std::size_t> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return line[i]; });
  Line arranged(line.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) arranged[order[rank]] = ranked[rank];
  return arranged;
}

Sinogram smoothed_ranks(const Sinogram& sinogram, Index window) {
  return each_across(each(sinogram, sorted), [&](const Line& line) { return running_median(line, window); });
}

std::vector<bool> detected(const Line& profile, double snr) {
  const Index count = std::ssize(profile);
  std::vector<bool> flags(count);
  Line falling = sorted(profile);
  std::ranges::reverse(falling);
  double n = 0, x = 0, y = 0, xx = 0, xy = 0;
  for (Index i = count / 4; i < count - count / 4 - 1; ++i) {
    n += 1, x += double(i), y += falling[i], xx += double(i * i), xy += double(i) * falling[i];
  }
  if (n < 3) return flags;
  const double slope = (n * xy - x * y) / (n * xx - x * x);
  const double top = (y - slope * x) / n;
  const double bottom = top + slope * double(count - 1);
  const double noise = std::max(top - bottom, 1e-6);
  for (Index i = 0; i < count; ++i) {
    const bool high = falling.front() - top >= snr * noise && profile[i] > top + snr * noise / 2;
    const bool low = bottom - falling.back() >= snr * noise && profile[i] <= bottom - snr * noise / 2;
    if (high || low) flags[std::max<Index>(i - 1, 0)] = flags[i] = flags[std::min(i + 1, count - 1)] = true;
  }
  return flags;
}

double roughness(const Line& line) {
  double sum = 0;
  for (Index view = 0; view < std::ssize(line); ++view) {
    double near = 0;
    for (Index i = -5; i < 5; ++i) near += line[reflected(view + i, std::ssize(line))];
    sum += std::abs(line[view] - near / 10);
  }
  return sum;
}

void bridge_dead(Sinogram& sinogram, const StepOptions& options) {
  const Index columns = std::ssize(sinogram);
  Line profile = each(sinogram, roughness);
  const Line background = running_median(profile, options.large_stripe_window);
  for (Index i = 0; i < columns; ++i) profile[i] = background[i] > 0 ? profile[i] / background[i] : 1;
  const std::vector<bool> dead = detected(profile, options.stripe_snr);
  if (3 * std::ranges::count(dead, true) >= columns) return;
  for (Index left = 1, right = 2; right < columns - 1; ++right) {
    if (dead[right] && right < columns - 2) continue;
    for (Index i = left + 1; i < right; ++i) {
      std::ranges::transform(sinogram[left], sinogram[right], sinogram[i].begin(), [&](double a, double b) {
        return std::lerp(a, b, double(i - left) / double(right - left));
      });
    }
    left = right;
  }
}

double contrast(double value, double background, Domain domain) {
  return domain == Domain::transmission ? value / background : value - background;
}

void level_large(Sinogram& sinogram, const StepOptions& options, Domain domain) {
  const Sinogram smooth = smoothed_ranks(sinogram, options.large_stripe_window);
  const Index dropped = std::ssize(sinogram[0]) / 20;
  Line profile;
  for (std::size_t i = 0; i < sinogram.size(); ++i) {
    profile.push_back(contrast(mean(sorted(sinogram[i]), dropped), mean(smooth[i], dropped), domain));
  }
  const std::vector<bool> large = detected(profile, options.stripe_snr);
  for (std::size_t i = 0; i < sinogram.size(); ++i) {
    for (double& value : sinogram[i]) value = contrast(value, profile[i], domain);
    if (large[i]) sinogram[i] = arranged_like(sinogram[i], smooth[i]);
  }
}

/// A wavelet transform's two halves, as lines that are mirrored at their ends.
struct Wavelet {
  Line low;
  Line high = [&] {
    Line mirror(low.rbegin(), low.rend());
    for (std::size_t i = 0; i < mirror.size(); i += 2) mirror[i] = -mirror[i];
    return mirror;
  }();

  static Line analysed(const Line& line, const Line& filter) {
    Line half((line.size() + filter.size() - 1) / 2);
    for (Index i = 0; i < std::ssize(half); ++i) {
      for (Index j = 0; j < std::ssize(filter); ++j)
        half[i] += filter[j] * line[reflected(2 * i + 1 - j, std::ssize(line))];
    }
    return half;
  }

  [[nodiscard]] Line synthesised(const Line& coarse, const Line& detail, Index length) const {
    Line line(length);
    for (Index i = 0; i < std::ssize(coarse); ++i) {
      for (Index j = 0; j < std::ssize(low); ++j) {
        const Index place = 2 * i + 1 - j;
        if (place >= 0 && place < length) line[place] += low[j] * coarse[i] + high[j] * detail[i];
      }
    }
    return line;
  }
};

/// Multiplies the spectrum of the line and its mirror image by 1 - exp(-k^2 / 2 sigma^2), k in cycles a line.
Line damped(const Line& line, double sigma) {
  const auto count = double(line.size());
  Line result = line;
  for (int halves = 0; halves < count && halves < 14 * sigma; ++halves) {
    const double k = halves / 2.0;
    const auto wave = [&](std::size_t i) { return std::cos(2 * pi * k * (double(i) + 0.5) / count); };
    double amount = 0;
    for (std::size_t i = 0; i < line.size(); ++i) amount += (k == 0 ? 1 : 2) / count * line[i] * wave(i);
    for (std::size_t i = 0; i < line.size(); ++i)
      result[i] -= std::exp(-k * k / (2 * sigma * sigma)) * amount * wave(i);
  }
  return result;
}

Sinogram with_damped_details(const Sinogram& sinogram, const Wavelet& wavelet, int levels, double sigma) {
  if (levels == 0) return sinogram;
  const auto half = [&](const Line& filter) {
    return each_across(sinogram, [&](const Line& line) { return Wavelet::analysed(line, filter); });
  };
  const Sinogram details = transposed(each(half(wavelet.high), [&](const Line& line) { return damped(line, sigma); }));
  Sinogram views = transposed(with_damped_details(half(wavelet.low), wavelet, levels - 1, sigma));
  for (std::size_t i = 0; i < views.size(); ++i)
    views[i] = wavelet.synthesised(views[i], details[i], std::ssize(sinogram));
  return transposed(views);
}

Sinogram cleaned(Sinogram sinogram, const StepOptions& options, Domain domain) {
  if (options.stripes == Stripes::wavelet) {
    return with_damped_details(sinogram, {daubechies(options.wavelet_order)}, options.wavelet_levels,
                               options.wavelet_sigma);
  }
  if (options.stripes == Stripes::double_flat) {
    const Line means = each(sinogram, [](const Line& line) { return mean(line); });
    const Line medians = running_median(means, options.stripe_window);
    for (std::size_t i = 0; i < sinogram.size(); ++i) {
      for (double& value : sinogram[i]) value = contrast(value, contrast(means[i], medians[i], domain), domain);
    }
    return sinogram;
  }
  if (options.stripes == Stripes::vo) {
    bridge_dead(sinogram, options);
    level_large(sinogram, options, domain);
  }
  const Sinogram smooth = smoothed_ranks(sinogram, options.stripe_window);
  std::ranges::transform(sinogram, smooth, sinogram.begin(), arranged_like);
  return sinogram;
}

Sinogram sinogram_of(const Stack& stack, Index row) {
  Sinogram sinogram(stack.shape[2]);
  for (Index column = 0; column < stack.shape[2]; ++column) {
    for (Index view = 0; view < stack.shape[0]; ++view) sinogram[column].push_back(stack(view, row, column));
  }
  return sinogram;
}

std::vector<Complex> spectrum(const std::vector<Complex>& values) {
  const std::size_t half = values.size() / 2;
  if (half == 0) return values;
  std::array<std::vector<Complex>, 2> parts;
  for (std::size_t i = 0; i < values.size(); ++i) parts[i % 2].push_back(values[i]);
  parts = {spectrum(parts[0]), spectrum(parts[1])};
  std::vector<Complex> result(values.size());
  for (std::size_t k = 0; k < half; ++k) {
    const Complex odd = std::polar(1.0, -pi * double(k) / double(half)) * parts[1][k];
    result[k] = parts[0][k] + odd;
    result[k + half] = parts[0][k] - odd;
  }
  return result;
}

using Image = std::vector<std::vector<Complex>>;

/// Multiplies the spectrum of a square image by `gain(across, down)`, which is even. Frequencies are cycles a pixel.
Image filtered(Index side, const std::function<Complex(Index row, Index column)>& pixel,
               const std::function<Complex(double, double)>& gain) {
  Image image(side, std::vector<Complex>(side));
  const auto set = [&](const auto& value) {
    for (Index i = 0; i < side * side; ++i) image[i / side][i % side] = value(i / side, i % side);
  };
  const auto transform = [&] {
    for (int axis = 0; axis < 2; ++axis) {
      Image rows(side);
      std::ranges::transform(image, rows.begin(), spectrum);
      set([&](Index row, Index column) { return rows[column][row]; });
    }
  };
  const auto frequency = [&](Index k) { return double(std::min(k, side - k)) / double(side); };
  set(pixel);
  transform();
  set([&](Index row, Index column) { return std::conj(image[row][column] * gain(frequency(column), frequency(row))); });
  transform();
  set([&](Index row, Index column) { return std::conj(image[row][column]) / double(side * side); });
  return image;
}

}  // namespace

Stack without_zingers(const Stack& transmission, double threshold) {
  return {transmission.shape, [&](Index view, Index row, Index column) {
            Line near;
            for (Index i = 0; i < 9; ++i) {
              near.push_back(transmission(view, reflected(row + i / 3 - 1, transmission.shape[1]),
                                          reflected(column + i % 3 - 1, transmission.shape[2])));
            }
            return near[4] - median(near) > threshold ? median(near) : near[4];
          }};
}

Stack binned(const Stack& stack, const Binning& binning) {
  return {{stack.shape[0], stack.shape[1] / binning.rows, stack.shape[2] / binning.columns},
          [&](Index view, Index row, Index column) {
            Line block;
            for (Index i = 0; i < binning.rows * binning.columns; ++i) {
              block.push_back(stack(view, row * binning.rows + i / binning.columns,
                                    column * binning.columns + i % binning.columns));
            }
            return mean(block);
          }};
}

Stack without_stripes(const Stack& stack, const StepOptions& options, Domain domain) {
  if (options.stripes == Stripes::wavelet && domain == Domain::transmission) {
    const Stack line_integrals = stack.mapped([](double value) { return -std::log(value); });
    return without_stripes(line_integrals, options, Domain::line_integrals).mapped([](double p) {
      return std::exp(-p);
    });
  }
  std::vector<Sinogram> sinograms(stack.shape[1]);
  for (Index row = 0; row < stack.shape[1]; ++row) sinograms[row] = cleaned(sinogram_of(stack, row), options, domain);
  return {stack.shape, [&](Index view, Index row, Index column) { return sinograms[row][column][view]; }};
}

double stripe_level(const Stack& stack, Index row) {
  Line means = each(sinogram_of(stack, row), [](const Line& line) { return mean(line); });
  means.insert(means.begin(), 5, means.front());
  means.insert(means.end(), 5, means.back());
  const Line medians = running_median(means, 11);
  Line squares;
  for (std::size_t i = 5; i + 5 < means.size(); ++i) squares.push_back(std::pow(means[i] - medians[i], 2));
  return std::sqrt(mean(squares));
}

Stack retrieved(const Stack& transmission, const PaganinFilter& filter, Index side) {
  const auto gain = [&](double across, double down) {
    const double blur = std::exp(-2 * std::pow(pi * filter.unsharp_sigma * std::hypot(across, down), 2));
    return (1 + filter.unsharp - filter.unsharp * blur) /
           (1 + std::pow(filter.length_in_columns * across, 2) + std::pow(filter.length_in_rows * down, 2));
  };
  const auto inside = [&](Index i, Index count) { return i < (count + side) / 2 ? std::min(i, count - 1) : 0; };
  std::vector<Image> views(transmission.shape[0]);
  for (Index view = 0; view < transmission.shape[0]; ++view) {
    const auto pixel = [&](Index row, Index column) {
      return transmission(view, inside(row, transmission.shape[1]), inside(column, transmission.shape[2]));
    };
    views[view] = filtered(side, pixel, gain);
  }
  return {transmission.shape, [&](Index view, Index row, Index column) { return views[view][row][column].real(); }};
}

Stack fresnel_pattern(const Stack& line_integrals, double delta_beta, double length) {
  // The refractive index is 1 - delta + i beta, and pi wavelength distance is L^2 beta / delta.
  const Image wave = filtered(
      line_integrals.shape[1],
      [&](Index row, Index column) { return std::exp(-line_integrals(0, row, column) / 2 * Complex(1, delta_beta)); },
      [&](double across, double down) {
        return std::polar(1.0, -length * length / delta_beta * (across * across + down * down));
      });
  return {line_integrals.shape, [&](Index /*view*/, Index row, Index column) { return std::norm(wave[row][column]); }};
}

}  // namespace raymill::test::oracle
