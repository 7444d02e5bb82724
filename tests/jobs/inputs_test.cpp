// What only C++ callers can do: give shifts as values, and override a PyHST file through members.
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <vector>

#include "io/npy.hpp"
#include "raymill/raymill.hpp"
#include "support/files.hpp"

namespace raymill {
namespace {

constexpr Shape scan_shape{12, 3, 16};

std::vector<float> ripples() {
  std::vector<float> samples(count_of(scan_shape));
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = 0.5F + 0.3F * std::sin(float(i));
  return samples;
}

TEST(ShiftValues, AddToTheCentreAndMoveTheRows) {
  const std::vector<float> samples = ripples();
  const auto slice = [&](double center, Index row, std::vector<ViewOffset> shifts) {
    ReconJob job{.scan = {.angles = AngleSpan{}, .values = Values::line_integrals, .shift_values = std::move(shifts)}};
    job.center = center;
    job.rows = {row, row + 1};
    job.run.devices = "cpu";
    std::vector<float> voxels(Index{16} * 16);
    (void)Engine().reconstruct({{samples.data(), DataType::float32, scan_shape}},
                               {.data = voxels.data(), .shape = {1, 16, 16}}, job);
    return voxels;
  };
  const std::vector<float> truth = slice(8.25, 2, {});
  const std::vector<float> shifted = slice(7, 0, std::vector(12, ViewOffset{1.25, 2}));
  for (std::size_t i = 0; i < truth.size(); ++i) ASSERT_NEAR(shifted[i], truth[i], 1e-4) << i;
  EXPECT_THROW(slice(7, 0, std::vector(11, ViewOffset{})), InputError);
  EXPECT_THROW(slice(7, 0, std::vector(12, ViewOffset{NAN, 0})), InputError);
}

TEST(PyhstFile, YieldsToMembersThatAreChangedOrStated) {
  const test::TempFolder folder;
  const std::vector<float> samples = ripples();
  std::ofstream(folder / "frames.npy", std::ios::binary)
      << npy_header(scan_shape, DataType::float32)
      << std::string_view(reinterpret_cast<const char*>(samples.data()), 4 * samples.size());
  std::ofstream(folder / "scan.par") << "FILE_PREFIX = frames.npy\nMULTIFRAME = 1\nNUM_LAST_IMAGE = 11\nBINNING = 2\n"
                                        "ANGLE_BETWEEN_PROJECTIONS = 15\nROTATION_AXIS_POSITION = 3.5\n"
                                        "END_VOXEL_1 = 8\nEND_VOXEL_2 = 6\n";
  ReconJob job{.scan = {.input = folder / "scan.par"}, .dry_run = true};
  const ReconReport report = Engine().reconstruct(job);
  EXPECT_EQ(report.shape, (Shape{1, 6, 8}));
  EXPECT_EQ(report.output, folder / "scan.vol");
  EXPECT_EQ(report.unit, "1/cm");
  job.steps.bin = 4;
  EXPECT_EQ(Engine().reconstruct(job).shape, (Shape{1, 3, 4}));
  job.steps.bin = 1;
  job.stated = {"bin"};
  EXPECT_EQ(Engine().reconstruct(job).shape, (Shape{2, 12, 16}));
}

}  // namespace
}  // namespace raymill
