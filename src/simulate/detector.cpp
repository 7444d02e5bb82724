#include "simulate/detector.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "simulate/exposure.hpp"

namespace raymill {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014), as a function of its counter.
std::uint64_t random_bits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Box and Muller's transform of a regular grid: 2^16 equally likely standard normal values.
std::vector<float> make_normal_table() {
  constexpr int radii = 2048;
  constexpr int angles = 32;
  std::vector<float> table(radii * angles);
  for (int i = 0; i < radii * angles; ++i) {
    const int ring = i / angles;
    const double radius = std::sqrt(-2 * std::log((ring + 0.5) / radii));
    table[i] = radius * std::cos(std::numbers::pi * (i % angles + 0.5) / angles);
  }
  return table;
}

/// Half of `unevenness` for each axis: a lopsided fall-off, and a little that differs from pixel to pixel.
std::vector<float> make_profile(Index length, double unevenness, std::uint64_t pattern) {
  std::vector<float> profile(round_up(length, exposure_padding));
  for (Index i = 0; i < length; ++i) {
    const double from_peak = ((i + 0.5) / length - 0.4) / 0.6;
    const double speckle = random_bits(random_bits(pattern) + i) * 0x1p-64;
    profile[i] = 1 - unevenness / 2 * (0.8 * from_peak * from_peak + 0.2 * speckle);
  }
  return profile;
}

void store_row(const float* counts, const Array& into, Index frame, Index row) {
  if (into.type == DataType::float32) {
    std::copy_n(counts, into.shape[2], view_as<float>(into).row(frame, row));
    return;
  }
  std::transform(counts, counts + into.shape[2], view_as<std::uint16_t>(into).row(frame, row),
                 // NOLINTNEXTLINE(bugprone-incorrect-roundings): counts are not negative, and this form vectorises.
                 [](float count) { return static_cast<int>(count + 0.5F); });
}

}  // namespace

double center_on_detector(std::optional<double> center, Index columns) {
  if (center && (*center < 0 || *center > columns - 1)) {
    reject("--center: {} is off the detector, whose columns are 0 to {}", *center, columns - 1);
  }
  return center.value_or((columns - 1) / 2.0);
}

Detector::Detector(const DetectorModel& model)
    : model_(model),
      column_gains_(make_profile(model.columns, model.unevenness, 0)),
      row_gains_(make_profile(model.rows, model.unevenness, 1)),
      column_offsets_(make_profile(model.columns, model.unevenness, 2)),
      row_offsets_(make_profile(model.rows, model.unevenness, 3)),
      normal_table_(model.noise ? make_normal_table() : std::vector<float>()) {}

void Detector::check_counts_fit_uint16() const {
  constexpr int limit = std::numeric_limits<std::uint16_t>::max();
  const double deviate = model_.noise ? std::ranges::max(normal_table_) : 0;
  const double greatest = model_.photons + model_.dark_level + deviate * std::sqrt(model_.photons + read_variance);
  if (greatest > limit) {
    reject("--photons {} gives counts up to {}, and uint16 ends at {}; lower it, or add --type float32", model_.photons,
           std::ceil(greatest), limit);
  }
}

void Detector::draw_deviates(std::uint64_t stream, std::span<float> deviates) const {
  std::uint64_t counter = random_bits(stream);
  for (std::size_t i = 0; i < deviates.size(); i += 4) {
    const std::uint64_t bits = random_bits(counter++);
    for (std::size_t part = 0; part < 4; ++part) deviates[i + part] = normal_table_[(bits >> (16 * part)) & 0xffff];
  }
}

void Detector::record(Subject subject, const RowProjector& project, const Box& box, const Array& into) const {
  const auto length = static_cast<Index>(column_gains_.size());
  std::vector<float> sums(length);
  std::vector<float> deviates(length);
  std::vector<float> counts(length);
  const float photons = subject == Subject::darkness ? 0 : model_.photons;
  const std::uint64_t first_stream = random_bits(random_bits(model_.seed) + static_cast<int>(subject));
  for (Index frame = box[0].begin; frame < box[0].end; ++frame) {
    for (Index row = box[1].begin; row < box[1].end; ++row) {
      if (subject == Subject::sample) project(frame, row, std::span(sums).first(model_.columns));
      if (model_.noise) draw_deviates(first_stream + frame * model_.rows + row, deviates);
      expose({length, sums.data(), deviates.data(), column_gains_.data(), column_offsets_.data(),
              photons * row_gains_[row], model_.dark_level * row_offsets_[row]},
             counts.data());
      store_row(counts.data(), into, frame - box[0].begin, row - box[1].begin);
    }
  }
}

}  // namespace raymill
