// Parallel beam through the public API, against discs whose line integrals are exact.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <thread>

#include "raymill/engine.hpp"
#include "raymill/error.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Disc {
  double x = 0;
  double y = 0;
  double radius = 0;
  double value = 1;
};

std::vector<double> even_angles(Index views, double arc = 180) {
  std::vector<double> angles(views);
  for (Index view = 0; view < views; ++view) angles[view] = arc * double(view) / double(views);
  return angles;
}

class ParallelJob : public testing::TestWithParam<std::tuple<std::string, Method>> {
 protected:
  void SetUp() override {
    job.run.devices = devices_for(std::get<0>(GetParam()));
    job.method = std::get<1>(GetParam());
    job.scan.values = Values::line_integrals;
    if (const std::string problem = problem_with(std::get<0>(GetParam())); !problem.empty()) GTEST_SKIP() << problem;
  }

  static const Engine& engine() {
    static const Engine& shared = *new Engine;  // Never destroyed: CUDA may have shut down by then.
    return shared;
  }

  /// Each sample is the mean over its pixel.
  void project(const Disc& disc, const std::vector<double>& angles, Index columns, Index rows = 1) {
    const auto area_up_to = [&](double offset) {
      const double t = std::clamp(offset / disc.radius, -1.0, 1.0);
      return disc.value * disc.radius * disc.radius * (t * std::sqrt(1 - t * t) + std::asin(t));
    };
    shape = {std::ssize(angles), rows, columns};
    job.scan.angles = angles;
    samples.clear();
    for (const double degrees : angles) {
      const double angle = degrees * std::numbers::pi / 180;
      const double u =
          job.center.value_or(double(columns - 1) / 2) + disc.x * std::cos(angle) - disc.y * std::sin(angle);
      for (Index i = 0; i < rows * columns; ++i) {
        const double offset = double(i % columns) - u;
        samples.push_back(float(area_up_to(offset + 0.5) - area_up_to(offset - 0.5)));
      }
    }
  }

  template <class T = float>
  std::vector<T> reconstruct(const ConstArray& flats = {}, const ConstArray& darks = {}) {
    const Shape volume_shape{job.rows ? job.rows->size() : shape[1], shape[2], shape[2]};
    std::vector<T> volume(count_of(volume_shape));
    report = engine().reconstruct({host_array(samples, shape), flats, darks}, host_array(volume, volume_shape), job);
    return volume;
  }

  [[nodiscard]] double mean_in(const std::vector<float>& volume, const Disc& region, Index slice = 0) const {
    const Index size = shape[2];
    const double middle = double(size - 1) / 2;
    double sum = 0;
    double count = 0;
    for (auto y = Index(middle + region.y - region.radius); double(y) <= middle + region.y + region.radius; ++y) {
      for (auto x = Index(middle + region.x - region.radius); double(x) <= middle + region.x + region.radius; ++x) {
        if (std::hypot(double(x) - middle - region.x, double(y) - middle - region.y) > region.radius) continue;
        sum += volume[(slice * size + y) * size + x];
        ++count;
      }
    }
    return sum / count;
  }

  ReconJob job;
  ReconReport report;
  Shape shape{};
  std::vector<float> samples;
};

double largest_difference(std::span<const float> a, std::span<const float> b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max<double>(largest, std::abs(a[i] - b[i]));
  return largest;
}

// tomopy 209: values off by factors.
TEST_P(ParallelJob, ADiscOfOneGivesOneWithEveryFilter) {
  project({.radius = 128}, even_angles(512), 512, job.run.devices == "cpu" ? 1 : 8);
  for (const Filter filter :
       {Filter::ramp, Filter::shepp_logan, Filter::cosine, Filter::hann, Filter::hamming, Filter::parzen}) {
    job.filter = filter;
    EXPECT_NEAR(mean_in(reconstruct(), {.radius = 64}), 1, 5e-4) << int(filter);
  }
}

// tomopy 409: the default centre half a pixel off.
TEST_P(ParallelJob, ACentredScanIsFoundToBeCentred) {
  for (const Index columns : {64, 65}) {
    project({.x = 9, .y = -14, .radius = 6}, even_angles(101), columns);
    reconstruct();
    EXPECT_NEAR(report.center, double(columns - 1) / 2, 0.1);
  }
}

// ASTRA 144: devices that differ in scale and flip.
TEST_P(ParallelJob, AnOffCentreDiscIsWhereItShouldBe) {
  for (const Index columns : {64, 65}) {
    for (const double center : {double(columns - 1) / 2, 28.3}) {
      job.center = center;
      project({.x = 9, .y = -14, .radius = 6}, even_angles(101), columns);
      const std::vector<float> slice = reconstruct();
      std::array<double, 3> moments{};
      for (Index i = 0; i < std::ssize(slice); ++i) {
        const std::lldiv_t place = std::lldiv(i, columns);
        const double x = double(place.rem) - double(columns - 1) / 2 - 9;
        const double y = double(place.quot) - double(columns - 1) / 2 + 14;
        if (std::hypot(x, y) < 9)
          moments = {moments[0] + slice[i], moments[1] + x * slice[i], moments[2] + y * slice[i]};
      }
      EXPECT_NEAR(moments[0] / (36 * std::numbers::pi), 1, 0.005);
      EXPECT_NEAR(moments[1] / moments[0], 0, 0.02);
      EXPECT_NEAR(moments[2] / moments[0], 0, 0.02);
    }
  }
}

// tomopy 453: no padding at a power of two.
TEST_P(ParallelJob, WidthsAroundAPowerOfTwoAgree) {
  for (const Index columns : {1023, 1024, 1025}) {
    project({.radius = 500}, even_angles(90), columns);
    EXPECT_NEAR(mean_in(reconstruct(), {.x = 350, .radius = 30}), 1, 1e-3) << columns;
  }
}

// tomopy 529: a bright rim.
TEST_P(ParallelJob, AnOffsetSinogramHasNoRim) {
  project({.radius = 20}, even_angles(120), 96);
  for (float& sample : samples) sample += 5;
  const auto rim_above_air = [&] {
    const std::vector<float> slice = reconstruct();
    return mean_in(slice, {.x = 44, .radius = 3}) - mean_in(slice, {.x = 30, .radius = 3});
  };
  EXPECT_NEAR(rim_above_air(), 0, 0.002);
  job.padding = Padding::zero;
  EXPECT_GT(rim_above_air(), 0.02);
}

// ASTRA 167 and 278: wrong values above 2047 angles, and an abort at 16385.
TEST_P(ParallelJob, AnyNumberOfViewsWorks) {
  for (const Index views : {2047, 2048, 3938, 16385}) {
    project({.x = 3, .radius = 16}, even_angles(views), 48, job.run.devices == "cpu" ? 1 : 8);
    EXPECT_NEAR(mean_in(reconstruct(), {.x = 3, .radius = 8}), 1, 2e-3) << views;
  }
}

TEST_P(ParallelJob, CrowdedShuffledViewsOverAWholeTurnCountOnce) {
  job.center = 31.5;
  const Disc disc{.x = 12, .y = 5, .radius = 10};
  project(disc, even_angles(150), 64);
  const std::vector<float> even = reconstruct();
  std::vector<double> angles = even_angles(300, 360);
  const std::vector<double> repeats(angles.begin(), angles.begin() + 40);
  angles.insert(angles.end(), repeats.begin(), repeats.end());
  std::ranges::shuffle(angles, std::mt19937(1));
  project(disc, angles, 64);
  EXPECT_LT(largest_difference(reconstruct(), even), 1e-3);
}

TEST_P(ParallelJob, AMissingWedgeIsReported) {
  job.center = 23.5;
  project({.radius = 16}, even_angles(120, 120), 48);
  EXPECT_NEAR(mean_in(reconstruct(), {.radius = 8}), 1, 5e-3);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("60.0 of 180 degrees")));
}

TEST_P(ParallelJob, ValuesArePerMillimetreWhereThePixelIsKnown) {
  project({.radius = 16}, even_angles(90), 48);
  job.scan.pixel_size = 0.002;
  EXPECT_NEAR(mean_in(reconstruct(), {.radius = 8}), 500, 1);
  EXPECT_EQ(report.unit, "1/mm");
}

// httomo 157 and Mantid Imaging 953: infinities from bad darks, and NaN from negative pixels.
TEST_P(ParallelJob, BadPixelsAreRepairedAndCounted) {
  constexpr Index columns = 64;
  project({.radius = 20, .value = 0.02}, even_angles(100), columns, 2);
  std::vector<float> flat(2 * columns, 1100);
  std::vector<float> dark(2 * columns, 100);
  for (float& sample : samples) sample = 100 + 1000 * std::exp(-sample);
  job.scan.values = Values::counts;
  const auto run = [&] { return reconstruct(host_array(flat, {1, 2, columns}), host_array(dark, {1, 2, columns})); };
  const std::vector<float> clean = run();
  EXPECT_NEAR(mean_in(clean, {.radius = 10}, 1), 0.02, 5e-5);

  flat[25] = dark[25] = 0;  // With the samples, 0 / 0.
  flat[40] = 101;           // Dead but for its read noise.
  dark[columns + 30] = 2000;
  for (Index view = 0; view < 100; ++view) samples[view * 2 * columns + 25] = 0;
  samples[33] = NAN;
  samples[2 * columns + 34] = INFINITY;
  samples[4 * columns + 35] = -7;
  const std::vector<float> mended = run();
  EXPECT_EQ(report.dead_pixels, 3);
  EXPECT_EQ(report.repaired_samples, 303);
  EXPECT_TRUE(std::ranges::all_of(mended, [](float value) { return std::isfinite(value); }));
  EXPECT_LT(largest_difference(mended, clean), 0.02 * 0.02);

  samples[4 * columns + 36] = 100;
  EXPECT_LT(largest_difference(run(), clean), 0.02 * 0.02);
  samples[4 * columns + 37] = 100;  // Three in a row are an opaque object.
  run();
  EXPECT_EQ(report.clipped_samples, 3);
}

TEST_P(ParallelJob, RowsMemoryAndDeviceCountChangeOnlyRounding) {
  project({.radius = 30}, even_angles(200), 96, 70);
  std::mt19937 random(5);
  for (float& sample : samples) sample += std::uniform_real_distribution<float>()(random);
  const std::vector<float> whole = reconstruct();
  EXPECT_TRUE(reconstruct() == whole);

  const std::string device = job.run.devices;
  job.run = {.devices = std::get<0>(GetParam()) + "," + std::get<0>(GetParam())};
  EXPECT_LT(largest_difference(reconstruct(), whole), 2e-5);
  job.run = {.devices = device, .device_memory = 4'000'000};
  if (device == "cpu") job.run.memory = 4'000'000;
  EXPECT_LT(largest_difference(reconstruct(), whole), 1e-4);
  job.rows = {41, 43};
  EXPECT_LT(largest_difference(reconstruct(), std::span(whole).subspan(Index{41} * 96 * 96)), 1e-4);
}

TEST_P(ParallelJob, AnIntegerVolumeHasOneScaleAndCountsWhatItClips) {
  project({.radius = 16}, even_angles(90), 48, 3);
  const std::vector<float> values = reconstruct();
  const std::vector<std::uint16_t> codes = reconstruct<std::uint16_t>();
  const auto [low, high] = report.range.value_or(ValueRange{});
  EXPECT_EQ(report.clipped_voxels, 0);
  for (std::size_t i = 0; i < codes.size(); ++i) ASSERT_NEAR(low + codes[i] * (high - low) / 65535, values[i], 2e-5);

  job.range = {-1, 0.5};
  reconstruct<std::uint8_t>();
  EXPECT_EQ(report.clipped_voxels, std::ranges::count_if(values, [](float value) { return value > 0.5 + 0.75 / 255; }));
}

TEST_P(ParallelJob, ThreadsShareAnEngine) {
  project({.x = 5, .radius = 16}, even_angles(90), 64, 9);
  const Shape volume_shape{9, 64, 64};
  const auto run = [&](Filter filter) {
    ReconJob mine = job;
    mine.filter = filter;
    std::vector<float> volume(count_of(volume_shape));
    static_cast<void>(engine().reconstruct({host_array(samples, shape)}, host_array(volume, volume_shape), mine));
    return volume;
  };
  std::vector<std::jthread> threads;
  for (const Filter filter : {Filter::ramp, Filter::cosine, Filter::hann, Filter::parzen}) {
    threads.emplace_back([&, filter, expected = run(filter)] {
      for (int i = 0; i < 10; ++i) EXPECT_TRUE(run(filter) == expected);
    });
  }
}

// tomopy 605: the angle count unchecked.
TEST_P(ParallelJob, BadRequestsAreRefusedWithTheirNumbers) {
  project({.radius = 8}, even_angles(30), 32, 4);
  const auto refused = [&](auto... words) {
    EXPECT_THAT([&] { reconstruct(); }, ThrowsMessage<InputError>(AllOf(HasSubstr(words)...)));
  };
  job.rows = {2, 9};
  refused("2:9", "4 rows");
  job.rows.reset();
  job.center = 40;
  refused("--center 40", "0 to 31");
  job.scan.angles = even_angles(31);
  refused("30", "31");
}

INSTANTIATE_TEST_SUITE_P(On, ParallelJob,
                         testing::Combine(testing::Values("cpu", "cuda", "opencl"),
                                          testing::Values(Method::fourier, Method::direct)),
                         [](const auto& test) {
                           return std::get<0>(test.param) +
                                  (std::get<1>(test.param) == Method::direct ? "_direct" : "_fourier");
                         });

}  // namespace
}  // namespace raymill::test
