#include "jobs/ranks_share.hpp"

#include <fmt/core.h>

#include <iomanip>
#include <sstream>

#include "device/cpu/cpu_device.hpp"

namespace raymill {
namespace {

constexpr Index best_grain = 32;  // Kernels take slices in such groups.

std::vector<Range> cut_at_multiples(const std::vector<Range>& runs, Index grain) {
  std::vector<Range> pieces;
  for (const Range& run : runs) {
    if (run.size() == 0) continue;
    for (const Box& tile : tiles_of({run, Range{0, 1}, Range{0, 1}}, {grain, 1, 1})) pieces.push_back(tile[0]);
  }
  return pieces;
}

}  // namespace

std::vector<Range> share_of_slices(Cluster& cluster, Index slices, const std::vector<Range>& done) {
  std::string own;
  for (const Range& run : done) own += fmt::format("{} {} ", run.begin, run.end);
  std::istringstream text(cluster.meet(own).front());
  std::vector<Range> left{{0, slices}};
  for (Range run; text >> run.begin >> run.end; left.push_back({run.end, slices})) left.back().end = run.begin;

  const Seat& seat = cluster.seat();
  std::vector<Range> pieces;
  for (Index grain = best_grain; grain > 0 && std::ssize(pieces) < seat.size; grain /= 2) {
    pieces = cut_at_multiples(left, grain);
  }
  const auto first_of = [&](Index rank) { return ceil_div(rank * std::ssize(pieces), seat.size); };
  std::vector<Range> share;
  for (Index at = first_of(seat.rank); at < first_of(seat.rank + 1); ++at) {
    if (share.empty() || share.back().end != pieces[at].begin) share.push_back(pieces[at]);
    share.back().end = pieces[at].end;
  }
  return share;
}

RunOptions share_of_machine(const Seat& seat, RunOptions options) {
  if (seat.local_size > 1) options.memory = options.memory.value_or(cpu::available_memory() / 2) / seat.local_size;
  return options;
}

void pool_results(Cluster& cluster, PassResult& result) {
  std::ostringstream own;
  own << result.devices.size();
  for (const DeviceWork& work : result.devices) {
    own << ' ' << std::quoted(work.id) << ' ' << work.batches << ' ' << std::quoted(work.failure);
  }
  for (const std::string& warning : result.warnings) own << ' ' << std::quoted(warning);
  const std::vector<std::string> texts = cluster.meet(own.str());
  for (std::size_t rank = 1; rank < texts.size() && cluster.leads(); ++rank) {
    std::istringstream text(texts[rank]);
    std::size_t devices = 0;
    for (text >> devices; devices > 0; --devices) {
      DeviceWork& work = result.devices.emplace_back();
      text >> std::quoted(work.id) >> work.batches >> std::quoted(work.failure);
      work.id += fmt::format(" of rank {}", rank);
    }
    for (std::string warning; text >> std::quoted(warning);) {
      result.warnings.push_back(fmt::format("rank {}: {}", rank, warning));
    }
  }
}

}  // namespace raymill
