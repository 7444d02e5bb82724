// The projector through the public API, against mathematics and against reconstruction.
#include "raymill/projector.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <future>
#include <numbers>

#include "engine/stage_clock.hpp"
#include "jobs/projector_geometry.hpp"
#include "oracle.hpp"
#include "scenes.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace raymill::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Floats = std::vector<float>;

Floats forward(const Projector& projector, Floats volume) {
  Floats views(count_of(projector.projection_shape()), NAN);
  projector.forward(host_array(volume, projector.volume_shape()), host_array(views, projector.projection_shape()));
  return views;
}

Floats back(const Projector& projector, Floats views) {
  Floats volume(count_of(projector.volume_shape()), NAN);
  projector.back(host_array(views, projector.projection_shape()), host_array(volume, projector.volume_shape()));
  return volume;
}

void add_multiple(Floats& sum, double times, const Floats& values) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += float(times) * values[i];
}

Grid grid_of(const Scene& scene) { return projector_setup(scene.shape, scene.job).grid; }

class Projectors : public EveryDevice {
 protected:
  [[nodiscard]] Projector plan(Scene scene) const {
    scene.job.run.devices = GetParam();
    return {engine_, scene.shape, scene.job};
  }

  /// The error of reconstructing a blob's projections with the same job.
  [[nodiscard]] double round_trip(Scene scene, const Blob& blob) const {
    const Projector projector = plan(scene);
    const Floats volume = blob.on(grid_of(scene));
    Floats views = forward(projector, volume);
    Floats found(volume.size());
    scene.job.run.devices = "cpu";
    scene.job.mask = true;
    (void)engine_.reconstruct({host_array(views, scene.shape)}, host_array(found, projector.volume_shape()), scene.job);
    return relative_error(found, volume);
  }

  static std::vector<Scene> scenes() {
    const Scene cone = cone_scene({30, 40, 36}, {24, 35, 24}, 1, 90);
    return {parallel_scene({30, 35, 24}), cone, tilted(cone, 2, 1)};
  }

  Engine engine_;
};

TEST_P(Projectors, ParallelBeamGivesLineIntegrals) {
  Scene scene = parallel_scene({13, 40, 80}, 200);
  scene.job.scan.pixel_size = 0.5;
  scene.job.center = 41.3;
  const Blob blob{{5, 10, -3}, 3};
  const Grid grid{{80, 40, 80}, {-19.75, 0, -19.75}, {{{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, 0.5}}}};
  const std::vector<double> expected = tabulate(scene.shape, [&](Index view, double row, double column) {
    const double angle = double(view) * 200 / 13 * std::numbers::pi / 180;
    const double u = 0.5 * (column - 41.3);
    return blob.integral({u * std::cos(angle), 0.5 * row, -u * std::sin(angle)}, {std::sin(angle), 0, std::cos(angle)});
  });
  EXPECT_LT(relative_error(forward(plan(scene), blob.on(grid)), expected), 4e-3);
}

TEST_P(Projectors, ConeBeamGivesLineIntegralsForAnySizeOfVoxel) {
  const Blob blob{{4, -3, 2}, 7};
  for (const double roll : {0, 5}) {
    for (const auto& [spacing, tolerance] : {std::pair{0.45, 3e-3}, {1.0, 4e-3}, {2.5, 5e-2}}) {
      const auto side = Index(66 / spacing);
      const Scene scene = tilted(cone_scene({5, 64, 70}, {side, side, side}, spacing, 150), roll, roll / 2);
      const std::vector<ConeView> views =
          views_of({150, 225, 1.5, 1.5, 34.5, 31.5, roll, roll / 2}, std::array<double, 5>{0, 72, 144, 216, 288});
      const std::vector<double> expected = tabulate(scene.shape, [&](Index view, double row, double column) {
        return blob.integral(views[view].source, views[view].pixel(column, row) - views[view].source);
      });
      const double corner = -spacing * double(side - 1) / 2;
      const Grid grid{
          {side, side, side}, {corner, corner, corner}, {{{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}}};
      EXPECT_LT(relative_error(forward(plan(scene), blob.on(grid)), expected), tolerance) << spacing << ' ' << roll;
    }
  }
}

TEST_P(Projectors, EveryVoxelIsSeenAlike) {
  // A projector that samples would leave a pattern here, which SIRT's weights then carry into the result.
  const Projector projector = plan(parallel_scene({4, 1, 64}));
  const Floats sums = back(projector, Floats(4 * 64, 1));
  for (Index y = 12; y < 52; ++y) {
    for (Index x = 12; x < 52; ++x) ASSERT_NEAR(sums[y * 64 + x], 4, 1e-4);
  }
}

TEST_P(Projectors, ReconstructionUndoesParallelBeam) {
  const Blob blob{{6, 10, -4}, 3.5};
  Scene scene = parallel_scene({60, 21, 48});
  scene.job.center = 24.7;
  EXPECT_LT(round_trip(scene, blob), 0.03);

  Scene wandering = scene;
  wandering.job.scan.rotation = Rotation::clockwise;
  wandering.job.parallel = {.center_slope = 0.1, .region = Region{{10, 47}, {3, 40}}};
  for (int view = 0; view < 60; ++view) wandering.job.scan.shift_values.push_back({std::sin(view), 1 + std::cos(view)});
  EXPECT_LT(round_trip(wandering, blob), 0.04);

  Scene half = parallel_scene({120, 21, 40}, 360);
  half.job.center = 9.2;
  half.job.scan.order = Order::sinograms;
  half.shape = {21, 120, 40};
  EXPECT_LT(round_trip(half, blob), 0.03);
}

TEST_P(Projectors, ReconstructionUndoesConeBeam) {
  Scene scene = tilted(cone_scene({80, 40, 48}, {}, 1, 300), 2, 1);
  scene.job.cone.grid = {};
  scene.job.center = 25.1;
  EXPECT_LT(round_trip(scene, {{5, 3, -4}, 4}), 0.04);

  Scene fan = cone_scene({80, 1, 48}, {}, 1, 100);
  fan.job.cone.grid = {};
  fan.job.center = 22;
  EXPECT_LT(round_trip(fan, {{5, 0, -4}, 4}), 0.04);
}

TEST_P(Projectors, TakesVectorsFromAFile) {
  const TempFolder folder;
  Scene circle = cone_scene({8, 20, 24}, {16, 18, 16}, 1, 60);
  Scene listed{circle.shape, {.scan = {.geometry = folder / "vectors.txt"}, .cone = circle.job.cone}};
  {
    std::ofstream file(listed.job.scan.geometry);
    file.precision(17);
    for (int view = 0; view < 8; ++view) {
      const double c = std::cos(view * std::numbers::pi / 4);
      const double s = std::sin(view * std::numbers::pi / 4);
      for (const double value : {60 * s, -60 * c, 0.0, -30 * s, 30 * c, 0.0, 1.5 * c, 1.5 * s, 0.0, 0.0, 0.0, 1.5})
        file << value << ' ';
      file << '\n';
    }
  }
  const Floats volume = noise({18, 16, 16});
  EXPECT_LT(relative_error(forward(plan(listed), volume), forward(plan(circle), volume)), 1e-5);
}

TEST_P(Projectors, ConjugateGradientsConverge) {
  Scene limited = cone_scene({30, 40, 36}, {24, 35, 24}, 1, 90);
  limited.job.scan.angles = AngleSpan{0, 150};  // Too short for FDK.
  for (const Scene& scene : {scenes()[0], scenes()[2], limited}) {
    const Projector projector = plan(scene);
    const Grid grid = grid_of(scene);
    const Floats truth = Blob{grid.voxel(13, 16, 10), 3}.on(grid);
    Floats x(truth.size());
    Floats residual = forward(projector, truth);
    Floats direction = back(projector, residual);
    double gradient = inner_product(direction, direction);
    for (int step = 0; step < 12; ++step) {
      const double before = inner_product(residual, residual);
      const Floats image = forward(projector, direction);
      const double length = gradient / inner_product(image, image);
      add_multiple(x, length, direction);
      add_multiple(residual, -length, image);
      ASSERT_LT(inner_product(residual, residual), before);
      Floats next = back(projector, residual);
      const double previous = std::exchange(gradient, inner_product(next, next));
      add_multiple(next, gradient / previous, direction);
      direction = next;
    }
    EXPECT_LT(relative_error(x, truth),
              scene.job.scan.circle.source_distance && !scene.job.scan.circle.roll ? 0.2 : 0.03);
  }
}

TEST_P(Projectors, StreamsThroughLittleMemory) {
  const Scene cone = cone_scene({30, 90, 36}, {30, 80, 30}, 1, 90);
  for (Scene scene : {parallel_scene({60, 70, 48}), cone, tilted(cone, 2, 1)}) {
    const Projector roomy = plan(scene);
    (device().is_gpu() ? scene.job.run.device_memory : scene.job.run.memory) = 400'000;
    const Projector tight = plan(scene);
    const Floats volume = noise(roomy.volume_shape());
    const Floats views = noise(scene.shape);
    EXPECT_LT(relative_error(forward(tight, volume), forward(roomy, volume)), 1e-5);
    EXPECT_LT(relative_error(back(tight, views), back(roomy, views)), 1e-5);

    (device().is_gpu() ? scene.job.run.device_memory : scene.job.run.memory) = 10'000;
    EXPECT_THAT([&] { forward(plan(scene), volume); }, ThrowsMessage<InputError>(HasSubstr("memory")));
  }
}

TEST_P(Projectors, TakesStridedArraysInTheDevicesMemory) {
  for (const Scene& scene : scenes()) {
    const Projector projector = plan(scene);
    const auto [slices, height, width] = projector.volume_shape();
    const auto [views, rows, columns] = scene.shape;
    Floats volume = noise(projector.volume_shape());
    const DeviceArray<float> roomy_volume(device(), {height, slices + 1, width + 3});
    const DeviceArray<float> roomy_views(device(), {views, rows + 2, columns + 1});
    const Array own_volume = crop(swap_axes(roomy_volume.array()), whole(projector.volume_shape()));
    Array own_views = crop(roomy_views.array(), {Range{views - 1, views}, {1, rows + 1}, {1, columns + 1}});
    own_views.shape[0] = views;
    own_views.strides[0] *= -1;
    device().lease_queue()->copy(host_array(volume, own_volume.shape), own_volume);

    projector.forward(own_volume, own_views);
    const Floats expected = forward(projector, volume);
    EXPECT_NEAR(inner_product(roomy_views.download(), roomy_views.download()) / inner_product(expected, expected), 1,
                1e-12);
    projector.back(own_views, own_volume);
    device().lease_queue()->copy(own_volume, host_array(volume, own_volume.shape));
    EXPECT_EQ(volume, back(projector, expected));
  }
}

TEST_P(Projectors, ThreadsShareOne) {
  for (const Scene& scene : scenes()) {
    const Projector projector = plan(scene);
    const auto work = [&](unsigned seed) {
      return back(projector, forward(projector, noise(projector.volume_shape(), seed)));
    };
    std::vector<std::future<Floats>> results;
    results.reserve(8);
    for (unsigned seed = 0; seed < 8; ++seed) results.push_back(std::async(std::launch::async, work, seed));
    for (unsigned seed = 0; seed < 8; ++seed) EXPECT_EQ(results[seed].get(), work(seed));
  }
}

TEST_P(Projectors, StopsSoon) {
  const Index side = device().is_gpu() ? 1024 : 256;
  const Projector projector =
      plan(tilted(cone_scene({1024, side, side}, {side, side, side}, 1, 4.0 * double(side)), 1, 1));
  const Buffer memory = device().allocate((1024 + side) * side * side * Index{sizeof(float)});
  const Array volume{.data = memory.get(), .shape = projector.volume_shape(), .gpu = device().gpu()};
  const Array views{.data = address_of(volume, side, 0), .shape = projector.projection_shape(), .gpu = device().gpu()};
  const std::stop_source stop;
  auto running = std::async(std::launch::async, [&] { projector.back(views, volume, {.stop = stop.get_token()}); });
  ASSERT_EQ(running.wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
  const Stopwatch watch;
  stop.request_stop();
  EXPECT_THROW(running.get(), Cancelled);
  EXPECT_LT(watch.seconds(), 0.2);
}

INSTANTIATE_TEST_SUITE_P(On, Projectors, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; });

void expect_refusal(const Scene& scene, const char* cause) {
  EXPECT_THAT([&] { Projector(Engine(), scene.shape, scene.job); }, ThrowsMessage<InputError>(HasSubstr(cause)));
}

TEST(ProjectorInput, BadGeometryIsRefused) {
  expect_refusal({{4, 4, 4}, {}}, "angles are unknown");
  expect_refusal(parallel_scene({4, 0, 4}), "is empty");
  expect_refusal(parallel_scene({4, 4, 40000}), "past the limit");
  expect_refusal(parallel_scene({4, Index{1} << 33, 4}), "past the limit");
  expect_refusal(parallel_scene({4, 524'281, 4}), "past the limit of 250000");
  Scene wide = parallel_scene({4, 1, 4});
  wide.job.parallel.voxels = Region{{0, 600'000}, {0, 1}};
  expect_refusal(wide, "600000 voxels a side");
  expect_refusal(cone_scene({8, 20, 20}, {60, 20, 60}, 1, 40), "as far as the source");
  expect_refusal(cone_scene({8, 20, 100}, {10, 10, 10}, 1, 40), "spread too widely");
  expect_refusal(cone_scene({8, 1, 20}, {10, 2, 10}, 1, 40), "one slice");
  expect_refusal(cone_scene({8, 20, 20}, {10, 10, 10}, 1e-6, 40), "check the units");
  Scene coarse = tilted(cone_scene({3, 35, 54}, {1, 41, 4}, 1, 34.55), 44.3, 0);
  coarse.job.scan.angles = AngleSpan{243, 493};
  coarse.job.cone.grid.spacing = {{10.3, 18.9, 10.3}};
  expect_refusal(coarse, "voxels are too large");
  Scene binned = parallel_scene({4, 4, 4});
  binned.job.steps.bin = 2;
  expect_refusal(binned, "--bin");
}

TEST(ProjectorInput, BadArraysAreRefused) {
  const Projector projector(Engine(), {4, 4, 4}, parallel_scene({}).job);
  Floats memory(128);
  const Array good = host_array(memory, {4, 4, 4});
  const auto expect = [&](const Array& views, const char* cause) {
    EXPECT_THAT([&] { projector.forward(good, views); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  expect({.data = &memory[64], .shape = {4, 4, 3}}, "array of 4 x 4 x 4");
  expect({.data = &memory[64], .shape = {4, 4, 4}, .strides = {1, 4, 16}}, "contiguous");
  expect({.data = &memory[64], .shape = {4, 4, 4}, .strides = {0, 4, 1}}, "overlap");
  expect({.data = &memory[64], .type = DataType::uint16, .shape = {4, 4, 4}}, "float32");
  expect({.data = &memory[63], .shape = {4, 4, 4}}, "same memory");
}

}  // namespace
}  // namespace raymill::test
