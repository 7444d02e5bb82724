#include <algorithm>

#include "device/cuda/staging.cuh"
#include "filter/cuda_lines.cuh"
#include "filter/response.hpp"

namespace raymill::cuda {
namespace {

constexpr Index long_step_bytes = Index{16} << 20;

template <int... Radix>
int greatest_radix_of(int span, std::integer_sequence<int, Radix...> /*all*/) {
  return std::max({(span % Radix == 0 ? Radix : 1)...});
}

}  // namespace

LineTransform::LineTransform(int length, Index most_lines, Layout& layout) : length_(length) {
  const bool has_block_fft = length <= strands * most_line_threads && fast_fft_length(length, strands) == length;
  if (!has_block_fft || shared_bytes() > shared_bytes_of(Generation::turing)) {
    const Index line_bytes = length * Index{sizeof(float2)};
    long_lines_ = std::clamp<Index>(long_step_bytes / line_bytes, 1, most_lines);
    long_values_ = layout.zeroed<float2>(long_lines_ * length);
    layout.allow_for(long_lines_ * line_bytes);
  }
  if (!has_block_fft) return;

  std::vector<int> places{0};
  places.reserve(length / strands);
  for (int span = length / strands, pass = 0; span > 1; ++pass) {
    const int radix = greatest_radix_of(span, Radices{});
    radices_ |= unsigned(radix) << unsigned(5 * pass);
    span /= radix;
    const std::size_t lower_digits = places.size();
    for (std::size_t k = lower_digits; k < radix * lower_digits; ++k) {
      places.push_back(places[k - lower_digits] + span * strand_pitch);
    }
  }
  places_ = layout.table(std::move(places));
}

bool LineTransform::fits_block(const Workspace& workspace) const {
  if (!places_ || long_lines_ == 0) return places_.has_value();
  return shared_bytes() <= gpu_queue(workspace.queue()).most_shared_bytes();
}

LaunchShape LineTransform::shape_of(const Lines& lines) const {
  return {dim3(lines.frames * lines.rows), dim3(round_up(length_ / strands, 32)), shared_bytes()};
}

BlockFft LineTransform::block_fft(const Workspace& workspace) const {
  return {length_ / strands, radices_, workspace[*places_]};
}

void LineTransform::fft(Direction direction, Workspace& workspace) const {
  gpu_queue(workspace.queue()).fft(workspace[long_values_], length_, long_lines_, direction);
}

}  // namespace raymill::cuda
