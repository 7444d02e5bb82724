// A window's effect depends a little on the length of the transform that samples it. So each filter is designed at
// RTK's length, turned into taps, and then run at whatever length is quick.
#include "cone/fdk_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device/cpu/fft.hpp"
#include "filter/response.hpp"

namespace raymill {
namespace {

Index rtk_length(Index samples) { return fast_fft_length(2 * samples, 1, 13); }

void apply_hann(double cutoff, std::vector<double>& response) {
  if (cutoff <= 0) return;
  const double end = std::max(1.0, std::round(std::min(cutoff, 1.0) * double(response.size())));
  for (std::size_t k = 0; k < response.size(); ++k) {
    response[k] *= double(k) < end ? (1 + std::cos(std::numbers::pi * double(k) / end)) / 2 : 0;
  }
}

/// From the first half of an even sequence of period `length` to that of its transform, divided by `length`.
/// It serves both ways.
std::vector<double> even_transform(const std::vector<double>& half, Index length) {
  std::vector<double> whole(length);
  for (Index i = 0; i < length; ++i) whole[i] = half[std::min(i, length - i)];
  std::vector<double> result;
  for (const auto& value : cpu::real_spectrum(whole)) result.push_back(value.real() / double(length));
  return result;
}

std::vector<float> column_taps(double cutoff, Index rows, Precision precision) {
  if (cutoff <= 0 || rows == 1) return {1};
  const Index length = rtk_length(rows);
  std::vector<double> response(length / 2 + 1, 1);
  apply_hann(cutoff, response);
  std::vector<double> taps = even_transform(response, length);
  taps.resize(rows);
  // Every tap widens the slabs' overlap, so the far ones go while they add up to nothing.
  double dropped = 0;
  while (taps.size() > 1 && dropped + std::abs(taps.back()) < (precision == Precision::high ? 1e-5 : 2e-4)) {
    dropped += std::abs(taps.back());
    taps.pop_back();
  }
  return {taps.begin(), taps.end()};
}

}  // namespace

void design_filters(const ReconJob& job, Fdk& fdk) {
  fdk.column_taps = column_taps(job.cone.hann_y, fdk.rows, job.precision);

  const Index width = fdk.kept.size();
  const Index design_length = rtk_length(width);
  const Index added = std::min({Index(job.cone.pad * double(width)), (design_length - width) / 2, fdk.columns - 1});
  fdk.extrapolation = {fdk.kept.begin == 0 ? int(added) : 0, fdk.kept.end == fdk.columns ? int(added) : 0};

  std::vector<double> response = filter_response(design_length, job.filter);
  apply_hann(job.cone.hann, response);
  const std::vector<double> designed = even_transform(response, design_length);

  const Range samples{-fdk.extrapolation.left, fdk.columns + fdk.extrapolation.right};
  const Index length = fast_fft_length(2 * std::max(fdk.kept.end - samples.begin, samples.end - fdk.kept.begin), 32);
  std::vector<double> taps(length / 2 + 1);
  for (Index lag = 0; lag < std::min(std::ssize(taps), design_length); ++lag) {
    taps[lag] = designed[std::min(lag, design_length - lag)];
  }
  const std::vector<double> gains = even_transform(taps, length);
  fdk.row = {int(samples.size()), int(length), job.padding.value_or(Padding::zero)};
  fdk.response = {gains.begin(), gains.end()};
}

}  // namespace raymill
