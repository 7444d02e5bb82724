#include "registration/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

#include "core/box.hpp"

namespace raymill::test {
namespace {

using Values = std::vector<std::complex<double>>;

double frequency(Index k, Index n) { return double(2 * k < n ? k : k - n) / double(n); }

/// Transforms each row by direct sums, and returns the transpose.
Values transform_rows(const Values& in, Index rows, Index columns, int sign) {
  Values turns(columns);
  for (Index k = 0; k < columns; ++k) turns[k] = std::polar(1.0, sign * 2 * M_PI * frequency(k, columns));
  Values out(in.size());
  for (Index y = 0; y < rows; ++y) {
    for (Index k = 0; k < columns; ++k) {
      std::complex<double> sum;
      for (Index x = 0, turn = 0; x < columns; ++x, turn += turn + k < columns ? k : k - columns)
        sum += in[y * columns + x] * turns[turn];
      out[k * rows + y] = sum;
    }
  }
  return out;
}

Index padded(Index length) {
  constexpr Index smooth = Index{1 << 14} * 6561 * 3125;  // All sizes that are allowed divide it.
  while (length % 4 != 0 || smooth % length != 0) ++length;
  return length;
}

class Oracle {
 public:
  Oracle(const Frame& like, const MatchOptions& match)
      : rows_(padded(like.rows)), columns_(padded(like.columns)), match_(match) {
    const double corner = std::round(std::sqrt(double(rows_ * columns_)) / 8);
    for (Index i = 0; i < rows_ * columns_; ++i) {
      const double fy = frequency(i / columns_, rows_);
      const double fx = frequency(i % columns_, columns_);
      if (i == 0 || fy == -0.5 || fx == -0.5) continue;
      const auto ring = std::size_t(std::sqrt(fy * fy + fx * fx) * 2 * corner);
      bins_.push_back({i, 2 * M_PI * fy, 2 * M_PI * fx, ring, double(ring) >= corner});
      if (fy < 0) continue;
      counts_.resize(std::max(counts_.size(), ring + 1));
      ++counts_[ring];
    }
  }

  [[nodiscard]] Shift run(const Frame& base, const Frame& frame) const {
    Values cross = weighted(spectrum(base, {}, 0), spectrum(frame, {}, 0), nullptr);
    Shift shift = peak(cross);
    if (match_.recipe == Recipe::plain) return shift;
    shift = newton(cross, shift);
    if (match_.recipe == Recipe::fast) return shift;
    return newton(weighted(spectrum(base, {}, 8), spectrum(frame, shift, 8), &shift), shift);
  }

 private:
  struct Bin {
    Index at;
    double wy;
    double wx;
    std::size_t ring;
    bool is_corner;

    [[nodiscard]] std::complex<double> turn(const Shift& d) const { return std::polar(1.0, wy * d[0] + wx * d[1]); }
  };

  [[nodiscard]] Values transform(const Values& in, int sign) const {
    return transform_rows(transform_rows(in, rows_, columns_, sign), columns_, rows_, sign);
  }

  [[nodiscard]] double window(Index i, Index length, double offset, double margin) const {
    const auto n = double(length);
    if (match_.recipe == Recipe::plain) return 0.5 - 0.5 * std::cos(2 * M_PI * double(i) / (n - 1));
    const double inside = n / 2 - margin - std::abs(double(i) - (n - 1) / 2 - offset);
    return std::pow(std::sin(M_PI / 2 * std::clamp(inside / std::min(24.0, n / 4), 0.0, 1.0)), 2);
  }

  [[nodiscard]] Values spectrum(const Frame& frame, const Shift& offset, double margin) const {
    Values values(frame.values.size());
    std::vector<double> weights(values.size());
    std::complex<double> sum;
    double total = 0;
    for (Index i = 0; i < std::ssize(values); ++i) {
      values[i] = match_.recipe == Recipe::plain ? frame.values[i] : std::sqrt(frame.values[i] + 0.375);
      weights[i] = window(i / frame.columns, frame.rows, offset[0], margin) *
                   window(i % frame.columns, frame.columns, offset[1], margin);
      sum += values[i] * weights[i];
      total += weights[i];
    }
    Values windowed(rows_ * columns_);
    for (Index i = 0; i < std::ssize(values); ++i) {
      windowed[i / frame.columns * columns_ + i % frame.columns] = (values[i] - sum / total) * weights[i];
    }
    return transform(windowed, -1);
  }

  /// The mean in each ring of half the spectrum, and last that in the corners.
  template <class Value>
  [[nodiscard]] std::vector<double> ring_means(const Value& value) const {
    std::vector<double> means(counts_.size() + 1);
    for (const Bin& bin : bins_) {
      if (bin.wy < 0) continue;
      means[bin.ring] += value(bin) / counts_[bin.ring];
      if (bin.is_corner) means.back() += value(bin) / corner_count();
    }
    return means;
  }

  [[nodiscard]] double corner_count() const {
    double count = 0;
    for (auto ring = std::size_t(std::round(std::sqrt(double(rows_ * columns_)) / 8)); ring < counts_.size(); ++ring)
      count += counts_[ring];
    return count;
  }

  [[nodiscard]] double kernel_power(const Bin& bin) const {
    const double omega2 = bin.wy * bin.wy + bin.wx * bin.wx;
    if (match_.kernel == FrameKernel::none) return 1;
    return std::exp(-omega2 * match_.sigma * match_.sigma) * (match_.kernel == FrameKernel::gradient ? omega2 : 1);
  }

  [[nodiscard]] Values weighted(const Values& b, const Values& f, const Shift* shift) const {
    const auto cross = [&](const Bin& bin) { return f[bin.at] * std::conj(b[bin.at]); };
    const auto pb = ring_means([&](const Bin& bin) { return std::norm(b[bin.at]); });
    const auto pf = ring_means([&](const Bin& bin) { return std::norm(f[bin.at]); });
    double k = ring_means([&](const Bin& bin) { return cross(bin).real(); }).back();
    const double variance = ring_means([&](const Bin& bin) { return std::pow(cross(bin).real() - k, 2); }).back();
    if (k <= 3 * std::sqrt(variance / corner_count())) k = 0;
    const auto aligned = ring_means(
        [&](const Bin& bin) { return ((cross(bin) - k) * bin.turn(shift != nullptr ? *shift : Shift{})).real(); });
    double mean_scale = 0;
    for (const Bin& bin : bins_) mean_scale += std::sqrt(pb[bin.ring] * pf[bin.ring]) / double(bins_.size());

    Values result(b.size());
    for (const Bin& bin : bins_) {
      const std::size_t r = bin.ring;
      const double scale = std::sqrt(pb[r] * pf[r]);
      const double g = shift != nullptr
                           ? aligned[r] / scale
                           : std::sqrt(std::max(1 - pb.back() / pb[r], 0.0) * std::max(1 - pf.back() / pf[r], 0.0));
      const double t = std::clamp(g - 2 * (1 - g * g) / std::sqrt(counts_[r]), 0.001, shift != nullptr ? 0.9999 : 0.85);
      result[bin.at] = kernel_power(bin) * (match_.recipe == Recipe::plain
                                                ? cross(bin) / std::abs(cross(bin))
                                                : (cross(bin) - k) * t / (1 - t * t) / (scale + 0.01 * mean_scale));
    }
    return result;
  }

  [[nodiscard]] Shift peak(const Values& cross) const {
    const Values surface = transform(cross, 1);
    const Index top = std::ranges::max_element(surface, {}, [](auto value) { return value.real(); }) - surface.begin();
    const auto at = [&](Index down, Index right) {
      return surface[(top / columns_ + down + rows_) % rows_ * columns_ + (top + right + columns_) % columns_].real();
    };
    const auto fraction = [&](double low, double high) { return (high - low) / (2 * (2 * at(0, 0) - low - high)); };
    return {frequency(top / columns_, rows_) * double(rows_) + fraction(at(-1, 0), at(1, 0)),
            frequency(top % columns_, columns_) * double(columns_) + fraction(at(0, -1), at(0, 1))};
  }

  [[nodiscard]] Shift newton(const Values& cross, Shift d) const {
    for (int step = 0; step < 2; ++step) {
      std::array<double, 5> sums{};
      auto& [y, x, yy, yx, xx] = sums;
      for (const Bin& bin : bins_) {
        const std::complex<double> term = cross[bin.at] * bin.turn(d);
        y += bin.wy * term.imag();
        x += bin.wx * term.imag();
        yy += bin.wy * bin.wy * term.real();
        yx += bin.wy * bin.wx * term.real();
        xx += bin.wx * bin.wx * term.real();
      }
      d[0] -= std::clamp((xx * y - yx * x) / (yy * xx - yx * yx), -0.5, 0.5);
      d[1] -= std::clamp((yy * x - yx * y) / (yy * xx - yx * yx), -0.5, 0.5);
    }
    return d;
  }

  Index rows_;
  Index columns_;
  MatchOptions match_;
  std::vector<Bin> bins_;
  std::vector<double> counts_;
};

}  // namespace

Shift oracle_shift(const Frame& base, const Frame& frame, const MatchOptions& match) {
  return Oracle(base, match).run(base, frame);
}

Frame blobs(Index rows, Index columns, const Shift& shift, double dose, unsigned noise, unsigned scene) {
  constexpr Index margin = 64;
  Frame frame{rows, columns};
  std::mt19937 random(scene);
  std::uniform_real_distribution<double> uniform;
  const auto profile = [](double centre, double sigma, const Range& range) {
    std::vector<double> values;
    for (Index i = range.begin; i < range.end; ++i)
      values.push_back(std::exp(-std::pow((double(i) - centre) / sigma, 2) / 2));
    return values;
  };
  for (Index sigma = 1; sigma <= 8; sigma *= 2) {
    for (Index n = (rows + 2 * margin) * (columns + 2 * margin) / (30 * sigma * sigma); n > 0; --n) {
      const double y = uniform(random) * double(rows + 2 * margin) - margin + shift[0];
      const double x = uniform(random) * double(columns + 2 * margin) - margin + shift[1];
      const double height = 0.8 * uniform(random) - 0.4;
      const Range down = intersect(Range{Index(y) - 6 * sigma, Index(y) + 6 * sigma}, Range{0, rows});
      const Range across = intersect(Range{Index(x) - 6 * sigma, Index(x) + 6 * sigma}, Range{0, columns});
      const std::vector<double> along_y = profile(y, double(sigma), down);
      const std::vector<double> along_x = profile(x, double(sigma), across);
      for (Index i = 0; i < down.size(); ++i) {
        for (Index j = 0; j < across.size(); ++j)
          frame.values[(down.begin + i) * columns + across.begin + j] += height * along_y[i] * along_x[j];
      }
    }
  }
  random.seed(noise);
  std::normal_distribution<double> normal;
  for (double& value : frame.values) {
    const double mean = dose * std::max(1 + value, 0.0);
    value = std::round(std::max(mean + (noise == 0 ? 0 : std::sqrt(mean) * normal(random)), 0.0));
  }
  return frame;
}

}  // namespace raymill::test
