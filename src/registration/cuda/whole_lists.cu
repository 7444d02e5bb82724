// How a block's threads share out a whole frame.
#include <algorithm>
#include <numeric>

#include "device/cuda/staging.cuh"
#include "registration/cuda/whole.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

/// For a block's totals, and what the driver keeps.
constexpr int bytes_for_a_block = 3 << 10;

/// The kernel is too long for the instruction cache, so small frames keep in step by sharing a block. On an H100, a
/// block for each frame of 48 x 48 was 36% slower, and one for a whole multiprocessor 9% slower.
constexpr int most_resident_blocks = 6;

/// On a multiprocessor of an H100. Other cards get the same teams, since those decide the order of the sums.
int resident_frames(const Plane& plane, int warps) {
  const int room = shared_bytes_of(Generation::hopper) - 3 * bytes_for_a_block;
  return std::clamp(room / shared_bytes_for(plane), 1, most_whole_warps / warps);
}

/// Each warp has sums of its own to add up, so another must let clearly more be resident.
int warps_for(const Plane& plane) {
  const int warps = most_whole_warps / resident_frames(plane, 1);
  if (warps == most_whole_warps) return warps;
  const auto resident = [&](int count) { return count * resident_frames(plane, count); };
  return 4 * resident(warps + 1) > 5 * resident(warps) ? warps + 1 : warps;
}

int frames_within(int shared_bytes, const Plane& plane) {
  return (shared_bytes - bytes_for_a_block) / shared_bytes_for(plane);
}

std::vector<std::vector<Twins>> twins_by_ring(const Plan& plan) {
  std::vector<std::vector<Twins>> rings(plan.setup.rings);
  for (int ky = 0; ky < plan.setup.height / 2; ++ky) {
    for (int kx = ky == 0 ? 1 : 0; kx < plan.setup.width / 2; ++kx) {
      rings[plan.ring_of[ky * plan.setup.width + kx]].emplace_back(ky, kx);
    }
  }
  return rings;
}

std::vector<float4> listed_base(const Plan& plan, const std::vector<Twins>& list) {
  const Setup& setup = plan.setup;
  std::vector<float4> base;
  base.reserve(setup.levels * list.size());
  for (int level = 0; level < setup.levels; ++level) {
    for (const Twins& twins : list) {
      const Complex* row = &plan.base[level * setup.bins() + twins.ky() * setup.width];
      const Complex twin = row[opposite(twins.kx(), setup.width)];
      base.push_back({row[twins.kx()].re, row[twins.kx()].im, twin.re, twin.im});
    }
  }
  return base;
}

}  // namespace

std::unique_ptr<WholeFrames> WholeFrames::for_size(const Plan& plan, Layout& layout) {
  const auto plane = Plane::of(plan.setup.height, plan.setup.width / 2);
  if (!plane || plane->across.length() > Twins::most_frequencies ||
      frames_within(shared_bytes_of(Generation::hopper), *plane) == 0) {
    return nullptr;
  }
  return std::make_unique<WholeFrames>(plan, *plane, layout);
}

WholeFrames::WholeFrames(const Plan& plan, const Plane& plane, Layout& layout)
    : frame_{plane, Cells(plan.setup.height / patch_rows, plan.setup.width / 2),
             Cells(plan.setup.height / 2, plan.setup.width / 2), shared_bytes_for(plane)},
      frames_in_block_(int(ceil_div(resident_frames(plane, warps_for(plane)), most_resident_blocks))) {
  const int threads = 32 * warps_for(plane);
  const auto rings = twins_by_ring(plan);
  int turns = std::max(frame_.half_plane.count / threads, 1);
  const auto team_for = [&](const std::vector<Twins>& ring) { return int(ceil_div(std::ssize(ring), turns)); };
  while (std::transform_reduce(rings.begin(), rings.end(), 0, std::plus(), team_for) > threads) ++turns;
  frame_.listed = turns * threads;
  frame_.list_pitch = frame_.listed + threads;

  std::vector<Twins> list(frame_.list_pitch);
  std::vector<std::uint8_t> ring_of_thread(threads);
  for (int ring = 0; ring < plan.setup.rings; ++ring) {
    const int first = frame_.teams[ring];
    const int team = team_for(rings[ring]);
    frame_.teams.at(ring + 1) = std::uint16_t(first + team);
    std::fill_n(ring_of_thread.begin() + first, team, ring);
    for (int i = 0; i < std::ssize(rings[ring]); ++i) list[i / team * threads + first + i % team] = rings[ring][i];
  }
  ring_of_thread_ = layout.table(std::move(ring_of_thread));
  base_ = layout.table(listed_base(plan, list));
  twins_ = layout.table(std::move(list));
}

bool WholeFrames::fit(const Workspace& workspace) const {
  return frames_within(gpu_queue(workspace.queue()).most_shared_bytes(), frame_.plane) > 0;
}

void WholeFrames::match(const Stage& stage, Workspace& workspace) const {
  WholeFrame frame = frame_;
  frame.ring_of_thread = workspace[ring_of_thread_];
  frame.twins = workspace[twins_];
  frame.base = workspace[base_];
  const int room = frames_within(gpu_queue(workspace.queue()).most_shared_bytes(), frame.plane);
  match_whole_frames(stage, frame, std::min({frames_in_block_, room, stage.frames}), workspace.queue());
}

}  // namespace raymill::cuda
