// What only the CPU back end has: instruction sets, threads and its own transforms.
#include "filter/cpu.hpp"

#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device/cpu/cpu_device.hpp"
#include "kernels/instruction_sets.hpp"
#include "kernels/slabs.hpp"

namespace raymill::test {
namespace {

using std::numbers::pi;

TEST(Cpu, TransformsRealValuesOfAnyLength) {
  for (const int length : {1, 2, 7, 12, 26}) {
    std::vector<double> values(length);
    for (int n = 0; n < length; ++n) values[n] = std::cos(n * n);
    const auto spectrum = cpu::real_spectrum(values);
    ASSERT_EQ(spectrum.size(), length / 2 + 1);
    for (int k = 0; k <= length / 2; ++k) {
      std::complex<double> sum = 0;
      for (int n = 0; n < length; ++n) sum += values[n] * std::polar(1.0, -2 * pi * k * n / length);
      EXPECT_LT(std::abs(spectrum[k] - sum), 1e-12) << "frequency " << k << " of " << length;
    }
  }
}

TEST(Cpu, OversamplingKeepsThePaddedRowsOwnValues) {
  const Volume rows = noise_for(setup_of(21, 19), 1, 1);
  const auto device = cpu::open_device();
  Layout layout;
  const cpu::RowFilter all_pass({21, 64, Padding::zero}, std::vector<float>(33, 1.0F / 64), 3, 1, 19, layout);
  const Workspace workspace(*device, layout);
  std::vector<double> found(std::size_t{19} * 64, NAN);
  all_pass.apply(rows.view(), workspace, [&](Range frames, const float* bins) {
    for (Index lane = 0; lane < frames.size(); ++lane) {
      for (Index bin = 0; bin < 64; ++bin) {
        found[(frames.begin + lane) * 64 + bin] = bins[3 * bin * all_pass.batches().lanes() + lane];
      }
    }
  });
  std::vector<double> expected(found.size());
  for (Index frame = 0; frame < 19; ++frame) std::copy_n(rows.view().row(frame, 0), 21, &expected[frame * 64]);
  EXPECT_LT(relative_rms(found, expected), 1e-6);
}

TEST(Cpu, BackprojectsWithEveryInstructionSet) {
  for_each_instruction_set([] {
    for (const int oversample : {1, 2, 3, 20}) {
      ParallelSetup setup = setup_of(67, 18);
      setup.oversample = oversample;
      for (const Index depth : {1, 2, 3, 8, 13}) {
        expect_matches_oracle(*cpu::open_device(), setup, depth, noise_for(setup, depth, 2), {depth - 1});
      }
    }
  });
}

TEST(Cpu, GivesTheSameBitsWithAnyNumberOfThreads) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 7);
  ParallelSetup setup = setup_of(260, 270);
  for (const Method method : {Method::direct, Method::fourier}) {
    setup.method = method;
    for (const Index depth : {1, 2, 16}) {
      const Volume slab = noise_for(setup, std::min<Index>(depth, 3), 3);
      const auto reconstruct = [&] { return SlabRunner(*cpu::open_device(), setup, depth).reconstruct(slab); };
      EXPECT_EQ(worst_difference(tbb::task_arena(7).execute(reconstruct), tbb::task_arena(1).execute(reconstruct)), 0)
          << "method " << int(method) << ", depth " << depth;
    }
  }
}

TEST(Cpu, GivesAFourierSliceTheSameBitsInAnyPartOfASlab) {
  const std::shared_ptr<Device> device = cpu::open_device();
  for_each_instruction_set([&] {
    ParallelSetup setup = setup_of(60, 70);
    setup.method = Method::fourier;
    for (const Precision precision : {Precision::standard, Precision::high}) {
      setup.precision = precision;
      const Index depth = depths_on(*device, setup).front();
      const Volume slab = noise_for(setup, depth, 17);
      SlabRunner runner(*device, setup, depth);
      const Volume full = runner.reconstruct(slab);
      const auto [views, rows, columns] = slab.shape;
      for (Index count = 1; count < depth; ++count) {
        Volume last{{views, count, columns}, {}};
        for (Index view = 1; view <= views; ++view) {
          const auto end = slab.values.begin() + view * rows * columns;
          last.values.insert(last.values.end(), end - count * columns, end);
        }
        const Volume found = runner.reconstruct(last);
        EXPECT_TRUE(std::equal(found.values.rbegin(), found.values.rend(), full.values.rbegin()))
            << "precision " << int(precision) << ", " << count << " slices";
      }
    }
  });
}

}  // namespace
}  // namespace raymill::test
