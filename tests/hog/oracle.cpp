#include "hog/oracle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace raymill::test {
namespace {

using std::numbers::pi;

Index reflect(Index at, Index size) {
  while (size > 1 && (at < 0 || at >= size)) at = at < 0 ? -at : 2 * size - 2 - at;
  return size > 1 ? at : 0;
}

Pixels cut(const Pixels& image, const ImageRegion& region, HogColour colour) {
  const bool to_grey = colour != HogColour::max_channel && image.channels > 1;
  Pixels part{region.width, region.height, to_grey ? 1 : image.channels, {}};
  for (Index y = region.y; y < region.y + region.height; ++y) {
    for (Index x = region.x; x < region.x + region.width; ++x) {
      const auto of = [&](Index channel) { return image.at(x, y, channel); };
      for (Index channel = 0; channel < part.channels; ++channel) {
        part.values.push_back(!to_grey                    ? of(channel)
                              : colour == HogColour::grey ? (3735 * of(0) + 19235 * of(1) + 9798 * of(2) + 16384) >> 15
                                                          : (1868 * of(0) + 9617 * of(1) + 4899 * of(2) + 8192) >> 14);
      }
    }
  }
  return part;
}

/// In float32, which decides OpenCV's ties.
std::pair<double, double> gradient_at(const Pixels& image, Index x, Index y, bool gamma) {
  std::pair<double, double> best;
  float steepest = -1;
  for (Index channel = 0; channel < std::min<Index>(image.channels, 3); ++channel) {
    const auto level = [&](Index column, Index row) {
      const auto value = float(image.at(reflect(column, image.width), reflect(row, image.height), channel));
      return gamma ? std::sqrt(value) : value;
    };
    const float dx = level(x + 1, y) - level(x - 1, y);
    const float dy = level(x, y + 1) - level(x, y - 1);
    if (dx * dx + dy * dy > steepest) best = {dx, dy};
    steepest = std::max(steepest, dx * dx + dy * dy);
  }
  return best;
}

double fast_angle(double dx, double dy) {
  const double c = std::min(std::abs(dx), std::abs(dy)) / (std::max(std::abs(dx), std::abs(dy)) + 2.2e-16);
  double angle = 0.9997878412794807 * c - 0.3258083974640975 * std::pow(c, 3) + 0.1555786518463281 * std::pow(c, 5) -
                 0.04432655554792128 * std::pow(c, 7);
  if (std::abs(dy) > std::abs(dx)) angle = pi / 2 - angle;
  if (dx < 0) angle = pi - angle;
  return dy < 0 ? 2 * pi - angle : angle;
}

std::vector<double> block_at(const Pixels& image, Index left, Index top, const HogOptions& setup) {
  const auto [block, cell, bins] = std::tuple(*setup.block, *setup.cell, *setup.bins);
  const bool as_cuda = setup.preset == HogPreset::opencv_cuda;
  const Index cells_y = block.height / cell.height;
  const auto weight = [&](Index pixel, Index number, Index side, Index cell_side) {
    return std::exp(-std::pow((double(pixel) - double(side) / 2) / *setup.sigma, 2) / 2) *
           std::max(0.0, 1 - std::abs((double(pixel) + 0.5) / double(cell_side) - 0.5 - double(number)));
  };
  std::vector<double> values(block.width / cell.width * cells_y * bins);
  for (Index y = 0; y < block.height; ++y) {
    for (Index x = 0; x < block.width; ++x) {
      const auto [dx, dy] = gradient_at(image, left + x, top + y, *setup.gamma);
      const double angle = as_cuda ? std::atan2(dy, dx) + 2 * pi : fast_angle(dx, dy);
      const double position = angle * double(bins) / (*setup.signed_gradient ? 2 * pi : pi) - 0.5 + double(bins);
      const double share = position - std::floor(position);
      for (Index number = 0; number < std::ssize(values) / bins; ++number) {
        const double vote = std::hypot(dx, dy) * weight(x, number / cells_y, block.width, cell.width) *
                            weight(y, number % cells_y, block.height, cell.height) *
                            (as_cuda && cell.width == 4 ? 0.5 : 1);
        values[number * bins + Index(position) % bins] += vote * (1 - share);
        values[number * bins + (Index(position) + 1) % bins] += vote * share;
      }
    }
  }
  const auto norm = [&] { return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0)); };
  for (const double divisor = norm() + 0.1 * double(values.size()); double& value : values) {
    value = std::min(value / divisor, *setup.clip);
  }
  for (const double divisor = norm() + 0.001; double& value : values) value /= divisor;
  return values;
}

bool are_alike(const ImageRegion& a, const ImageRegion& b) {
  const double reach = 0.2 * double(std::min(a.width, b.width) + std::min(a.height, b.height)) * 0.5;
  return double(std::max({std::abs(a.x - b.x), std::abs(a.y - b.y), std::abs(a.x + a.width - b.x - b.width),
                          std::abs(a.y + a.height - b.y - b.height)})) <= reach;
}

}  // namespace

Pixels textured(Index width, Index height, Index channels, unsigned seed) {
  std::minstd_rand random(seed + 1);
  Pixels image{width, height, channels};
  for (Index at = 0; at < std::ssize(image.values); ++at) {
    const auto x = double(at / channels % width);
    const auto y = double(at / channels / width);
    const double wave =
        std::sin(x / 7 + double(seed + at % channels) + 3 * std::sin(y / 11)) * std::cos((x + 2 * y) / 23);
    image.values[at] = std::uint8_t(std::clamp(120 + 200 * wave + double(random() % 16), 0.0, 255.0));
  }
  return image;
}

Pixels resized(const Pixels& image, PixelSize size) {
  const auto tap = [](Index at, Index from, Index to) {
    const double position =
        std::clamp((double(at) + 0.5) * (1 / (double(to) / double(from))) - 0.5, 0.0, double(from - 1));
    const auto before = Index(position);
    return std::tuple(before, std::min(before + 1, from - 1), std::lrint((position - double(before)) * 256));
  };
  Pixels result{size.width, size.height, image.channels, {}};
  for (Index y = 0; y < size.height; ++y) {
    for (Index x = 0; x < size.width; ++x) {
      const auto [left, right, fx] = tap(x, image.width, size.width);
      const auto [top, bottom, fy] = tap(y, image.height, size.height);
      for (Index c = 0; c < image.channels; ++c) {
        const Index sum = (256 - fy) * ((256 - fx) * image.at(left, top, c) + fx * image.at(right, top, c)) +
                          fy * ((256 - fx) * image.at(left, bottom, c) + fx * image.at(right, bottom, c));
        result.values.push_back((sum + 32768) >> 16);
      }
    }
  }
  return result;
}

std::vector<double> window_descriptor(const Pixels& image, Index x, Index y, const HogOptions& setup) {
  std::vector<double> descriptor;
  for (Index left = 0; left + setup.block->width <= setup.window->width; left += setup.stride->width) {
    for (Index top = 0; top + setup.block->height <= setup.window->height; top += setup.stride->height) {
      std::ranges::copy(block_at(image, x + left, y + top, setup), std::back_inserter(descriptor));
    }
  }
  return descriptor;
}

std::vector<double> region_descriptor(const Pixels& image, const ImageRegion& region, const HogOptions& setup) {
  const HogColour colour = setup.colour.value_or(HogColour::grey);
  if (setup.edges == HogEdges::image && PixelSize{region.width, region.height} == setup.window) {
    return window_descriptor(cut(image, {0, 0, image.width, image.height}, colour), region.x, region.y, setup);
  }
  return window_descriptor(resized(cut(image, region, colour), *setup.window), 0, 0, setup);
}

std::vector<Detection> grouped(const std::vector<Detection>& hits, Index threshold) {
  std::vector<std::pair<Detection, Index>> groups;
  std::vector<bool> taken(hits.size());
  for (std::size_t seed = 0; seed < hits.size(); ++seed) {
    if (taken[seed]) continue;
    std::vector<Detection> chain{hits[seed]};
    taken[seed] = true;
    Detection total{{}, hits[seed].score};
    for (std::size_t done = 0; done < chain.size(); ++done) {
      const auto [box, score] = chain[done];
      total = {{total.box.x + box.x, total.box.y + box.y, total.box.width + box.width, total.box.height + box.height},
               std::max(total.score, score)};
      for (std::size_t other = 0; other < hits.size(); ++other) {
        if (taken[other] || !are_alike(box, hits[other].box)) continue;
        taken[other] = true;
        chain.push_back(hits[other]);
      }
    }
    const auto mean = [&](Index sum) -> Index { return std::lrint(double(sum) * (1.0 / double(chain.size()))); };
    total.box = {mean(total.box.x), mean(total.box.y), mean(total.box.width), mean(total.box.height)};
    if (std::ssize(chain) > threshold) groups.emplace_back(total, chain.size());
  }
  std::vector<Detection> kept;
  for (const auto& inner : groups) {
    const auto hides = [&](const auto& outer) {
      const ImageRegion& a = inner.first.box;
      const ImageRegion& b = outer.first.box;
      const Index dx = std::lrint(double(b.width) * 0.2);
      const Index dy = std::lrint(double(b.height) * 0.2);
      return &outer != &inner && a.x >= b.x - dx && a.y >= b.y - dy && a.x + a.width <= b.x + b.width + dx &&
             a.y + a.height <= b.y + b.height + dy &&
             (outer.second > std::max<Index>(3, inner.second) || inner.second < 3);
    };
    if (std::ranges::none_of(groups, hides)) kept.push_back(inner.first);
  }
  return kept;
}

Vectors random_vectors(Index count, Index length, double size, bool positive) {
  std::minstd_rand random(5);
  Vectors vectors(count, std::vector<double>(length));
  for (auto& vector : vectors) {
    for (double& value : vector)
      value = float(size * (positive ? double(random() % 65) / 64 : double(random() % 129) / 64 - 1));
  }
  return vectors;
}

std::string model_text(const Vectors& vectors, const std::string& kernel, const std::string& more_keys) {
  std::string text = fmt::format("%YAML:1.0\nmodel:\n  svmType: EPS_SVR\n  kernel: {{ {} }}\n{}", kernel, more_keys);
  text += fmt::format("  var_count: {}\n  sv_total: {}\n  support_vectors:\n", vectors[0].size(), vectors.size());
  std::vector<int> alpha;
  for (const auto& vector : vectors) {
    text += fmt::format("    - [ {:.9g} ]\n", fmt::join(vector, ", "));
    alpha.push_back(alpha.size() % 2 == 0 ? 1 : -1);
  }
  return text + fmt::format("  decision_functions:\n    -\n      sv_count: {}\n      rho: 0.25\n      alpha: [ {} ]\n",
                            alpha.size(), fmt::join(alpha, ", "));
}

}  // namespace raymill::test
