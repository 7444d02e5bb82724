#include "kernels/slabs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "device/backends.hpp"
#include "kernels/framed.hpp"

namespace raymill::test {

std::vector<double> Volume::frame(Index frame) const { return {view().row(frame, 0), view().row(frame + 1, 0)}; }

ParallelSetup setup_of(Index columns, Index views) {
  ParallelSetup setup{.columns = columns, .size = columns, .center = double(columns - 1) / 2 + 0.3};
  const double step = std::numbers::pi / double(views);
  for (Index view = 0; view < views; ++view) {
    setup.angles.push_back(step * double(view));
    setup.weights.push_back(step * (1 + 0.5 * std::sin(double(view))));
  }
  return setup;
}

Volume noise_for(const ParallelSetup& setup, Index slices, unsigned seed, const std::vector<float>& scales) {
  Volume noise{{std::ssize(setup.angles), slices, setup.columns}, {}};
  std::mt19937 random(seed);
  for (Index i = 0; i < count_of(noise.shape); ++i) {
    const Index slice = i / setup.columns % slices;
    noise.values.push_back((float(random()) * 0x1p-31F - 1) * scales[slice % scales.size()]);
  }
  return noise;
}

std::vector<Index> depths_on(const Device& device, const ParallelSetup& setup) {
  return RM_FOR_EVERY_BACKEND(device, parallel_depths)(ParallelPlan(setup));
}

Index bytes_on(const Device& device, const ParallelSetup& setup, Index depth) {
  Layout layout;
  RM_FOR_EVERY_BACKEND(device, make_backprojector)(ParallelPlan(setup), depth, device, layout);
  return layout.bytes();
}

SlabRunner::SlabRunner(Device& device, const ParallelSetup& setup, Index depth)
    : device_(&device),
      size_(setup.size),
      depth_(std::min(depth, depths_on(device, setup).front())),
      backprojector_(RM_FOR_EVERY_BACKEND(device, make_backprojector)(ParallelPlan(setup), depth_, device, layout_)),
      workspace_(device, layout_) {}

Volume SlabRunner::reconstruct(const Volume& line_integrals) {
  const Framed<float> input(*device_, line_integrals.shape, line_integrals.values);
  const Framed<float> output(*device_, {line_integrals.shape[1], size_, size_});
  workspace_.queue().submit([&] {
    for (const Range& slab : runs_of({0, line_integrals.shape[1]}, depth_)) {
      for (const Range& some : runs_of({0, line_integrals.shape[0]}, backprojector_->views_per_add())) {
        const Array part = crop(input.array(), {some, slab, Range{0, line_integrals.shape[2]}});
        backprojector_->add(view_as<const float>(part), some.begin, workspace_);
      }
      backprojector_->finish(view_as<float>(crop(output.array(), {slab, Range{0, size_}, Range{0, size_}})),
                             workspace_);
    }
  });
  workspace_.queue().wait();
  return {output.array().shape, output.download()};
}

Expected::Expected(const ParallelSetup& setup, const Volume& line_integrals, Index slice) : slice_(slice) {
  constexpr Index affordable_terms = 1'000'000;
  const Index padded = ParallelPlan(setup).row.padded;
  const Index terms_per_pixel = padded * std::ssize(setup.angles);
  pixels_ = some_pixels(setup.size, std::clamp<Index>(affordable_terms / terms_per_pixel, 200, 1200));
  values_ = oracle_pixels(setup, padded, line_integrals.view(), slice, pixels_);
}

double Expected::error_of(const Volume& slices) const {
  const View3<const float> all = slices.view();
  if (!std::all_of(all.row(slice_, 0), all.row(slice_ + 1, 0), [](float v) { return std::isfinite(v); })) return NAN;
  std::vector<double> found;
  found.reserve(pixels_.size());
  for (const Pixel& pixel : pixels_) found.push_back(all(slice_, pixel.y, pixel.x));
  return relative_rms(found, values_);
}

void expect_matches_oracle(Device& device, ParallelSetup setup, Index depth, const Volume& line_integrals,
                           std::vector<Index> chosen) {
  if (chosen.empty()) {
    chosen.resize(line_integrals.shape[1]);
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  for (const Method method : {Method::direct, Method::fourier}) {
    SCOPED_TRACE(fmt::format("{}: {} columns, {} views, size {}, {} slices at depth {}",
                             method == Method::direct ? "direct" : "fourier", setup.columns, setup.angles.size(),
                             setup.size, line_integrals.shape[1], depth));
    setup.method = method;
    setup.precision = Precision::standard;
    const Volume standard = SlabRunner(device, setup, depth).reconstruct(line_integrals);
    setup.precision = Precision::high;
    const Volume high = SlabRunner(device, setup, depth).reconstruct(line_integrals);
    for (const Index slice : chosen) {
      const Expected expected(setup, line_integrals, slice);
      EXPECT_LT(expected.error_of(standard), standard_tolerance) << "standard precision, slice " << slice;
      EXPECT_LT(expected.error_of(high), high_tolerance) << "high precision, slice " << slice;
    }
    if (device.backend() == Backend::cpu) continue;
    const Volume on_cpu = SlabRunner(*cpu::open_device(), setup, depth).reconstruct(line_integrals);
    EXPECT_LT(worst_difference(standard, on_cpu), standard_tolerance) << "standard precision, against the CPU";
    EXPECT_LT(worst_difference(high, on_cpu), high_tolerance) << "high precision, against the CPU";
  }
}

double worst_difference(const Volume& found, const Volume& expected) {
  double worst = 0;
  for (Index slice = 0; slice < expected.shape[0]; ++slice) {
    const double difference = relative_rms(found.frame(slice), expected.frame(slice));
    if (std::isnan(difference) || difference > worst) worst = difference;
  }
  return worst;
}

}  // namespace raymill::test
