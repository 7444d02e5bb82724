#include <algorithm>
#include <numeric>

#include "device/cuda/staging.cuh"
#include "registration/cuda/line_group.cuh"

namespace raymill::cuda {
namespace {

/// The fewest, and of those the most even. They ascend, as the last pass has no twiddles to pay for.
template <int... Radix>
std::vector<int> radices_of(int length, std::integer_sequence<int, Radix...> all, int greatest = strands) {
  const auto cost = [](const std::vector<int>& radices) {
    return std::pair{radices.size(), std::reduce(radices.begin(), radices.end())};
  };
  std::vector<int> best;
  for (const int radix : {Radix...}) {
    if (radix > greatest || length % radix != 0) continue;
    std::vector<int> radices = radices_of(length / radix, all, radix);
    if (radices.empty() && radix < length) continue;
    radices.push_back(radix);
    if (best.empty() || cost(radices) < cost(best)) best = radices;
  }
  return best;
}

/// Four lines of four strands each, which fill the 16 lanes at any length.
LineGroup narrow_shape(int length) { return {.strands = 4, .strand_length = length / 4, .line_bits = 2}; }

/// On an H100, blocks of 2048 or 8192 values were up to 7% slower, and one line of 4096 was 17% slower than two.
LineGroup best_shape(int length) {
  constexpr int values_in_block = 4096;
  constexpr int most_lines = 8;
  const bool is_wide = length % strands == 0 && length >= 144;  // Shorter strands would leave most threads idle.
  LineGroup shape =
      is_wide ? LineGroup{.strands = strands, .strand_length = length / strands, .line_bits = 1} : narrow_shape(length);
  while (shape.lines() < most_lines && 2 * shape.lines() * length <= values_in_block) ++shape.line_bits;
  return shape;
}

/// With fewer lines, if that helps.
std::optional<LineGroup> within(LineGroup shape, int most_shared_bytes) {
  constexpr int for_sums = 1 << 10;
  for (; shape.strands << shape.line_bits >= strands; --shape.line_bits) {
    if (shape.shared_bytes() + for_sums <= most_shared_bytes) return shape;
    if (shape.line_bits == 0) break;
  }
  return std::nullopt;
}

}  // namespace

int LineGroup::threads() const {
  const int across = strands << line_bits;
  return int(std::min<Index>(round_up(across * strand_length / held_values, std::max(across, 32)), most_line_threads));
}

LineGroups::LineGroups(int length, int count, Index most_frames, Layout& layout)
    : count_(count), in_shared_(tables_for(best_shape(length), layout)) {
  if (within(in_shared_.shape, shared_bytes_of(Generation::turing))) return;
  spilled_ = tables_for(narrow_shape(length), layout);
  spill_ = layout.scratch<float2>(most_frames * ceil_div(count, spilled_->shape.lines()) * spilled_->shape.values());
}

LineGroups::Tables LineGroups::tables_for(const LineGroup& shape, Layout& layout) {
  std::vector<GroupPass> passes;
  std::vector<int> places{0};
  int stride = shape.strand_length;
  for (const int radix : radices_of(shape.strand_length, Radices{})) {
    stride /= radix;
    passes.push_back({radix, stride, unsigned(ceil_div(Index{1} << 31, stride)), shape.strand_length / radix});
    const std::vector<int> of_lower_digits = places;
    for (int digit = 1; digit < radix; ++digit) {
      for (const int place : of_lower_digits) places.push_back(place + digit * stride);
    }
  }
  passes.emplace_back();
  return {shape, layout.table(std::move(passes)), layout.table(std::move(places))};
}

int LineGroups::most_blocks() const {
  const std::optional<LineGroup> smallest = within(in_shared_.shape, shared_bytes_of(Generation::turing));
  return int(ceil_div(count_, smallest ? smallest->lines() : strands / in_shared_.shape.strands));
}

LineGroup LineGroups::group(const Workspace& workspace) const {
  const std::optional<LineGroup> fitting = within(in_shared_.shape, gpu_queue(workspace.queue()).most_shared_bytes());
  const Tables& tables = fitting ? in_shared_ : spilled_.value();
  LineGroup group = fitting.value_or(tables.shape);
  group.passes = workspace[tables.passes];
  group.places = workspace[tables.places];
  if (!fitting) group.spill = workspace[spill_];
  return group;
}

}  // namespace raymill::cuda
