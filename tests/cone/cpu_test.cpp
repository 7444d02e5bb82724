// What only the CPU back end has: instruction sets and threads.
#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "cone/runner.hpp"
#include "device/cpu/cpu_device.hpp"
#include "kernels/instruction_sets.hpp"

namespace raymill::test {
namespace {

TEST(CpuCone, BackprojectsWithEveryInstructionSet) {
  const auto device = cpu::open_device();
  for_each_instruction_set([&] {
    for (const double size : {0.5, 1.3, 2.6, 9.0}) {
      Scene scene{.views = 3, .volume = {19, 6, 21}, .voxel = {size, size, size}, .distance = 200 * size};
      expect_matches_oracle(*device, "upright", scene);
      scene.roll = scene.tilt = 3;
      expect_matches_oracle(*device, "leaning", scene);
      scene.volume[0] = 1;
      expect_matches_oracle(*device, "thin", scene);
      scene.rows = 1;
      expect_matches_oracle(*device, "fan", scene);
    }
  });
}

TEST(CpuCone, GivesTheSameBitsWithAnyNumberOfThreads) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 7);
  const Fdk plan = plan_of({.views = 70, .roll = 1});
  const Volume noise = noise_for(plan, 1);
  for (const Index depth : {3, 33}) {
    const auto make = [&] { return reconstruct(*cpu::open_device(), plan, noise, depth); };
    EXPECT_EQ(difference(tbb::task_arena(7).execute(make), tbb::task_arena(1).execute(make)), 0) << "depth " << depth;
  }
}

TEST(CpuCone, TakesLittleMemoryForThinSlabsOfALargeDetector) {
  const Fdk plan = plan_of({.columns = 6912, .rows = 4608, .views = 360, .volume = {4096, 4096, 4096}});
  const auto bytes_for = [&](const SlabLimits& limits) {
    Layout layout;
    tbb::task_arena(1).execute([&] { cpu::make_cone_backprojector(plan, limits, *cpu::open_device(), layout); });
    return layout.bytes();
  };
  EXPECT_LT(bytes_for({1, 3}), 10 << 20);
  EXPECT_LT(bytes_for({16, 700}), 400 << 20);
}

}  // namespace
}  // namespace raymill::test
