#include "cone/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "device/backends.hpp"
#include "kernels/framed.hpp"
#include "support/cone_oracle.hpp"

namespace raymill::test {
namespace {

const char* name_of(Precision precision) { return precision == Precision::high ? "high" : "standard"; }

SlabLimits limits_of(const Fdk& plan, Range slices, Index depth) {
  SlabLimits limits{std::min(depth, slices.size()), 0};
  for (const Range& slab : runs_of(slices, depth)) {
    limits.rows_needed = std::max(limits.rows_needed, plan.rows_needed(slab).size());
  }
  return limits;
}

/// NaN if any voxel at all is not finite.
double error_of(const Volume& slab, Index first_slice, const std::vector<Voxel>& voxels,
                const std::vector<double>& expected) {
  if (!std::ranges::all_of(slab.values, [](float value) { return std::isfinite(value); })) return NAN;
  std::vector<double> found;
  found.reserve(voxels.size());
  for (const Voxel& voxel : voxels) found.push_back(slab.view()(voxel.slice - first_slice, voxel.y, voxel.x));
  return relative_rms(found, expected);
}

}  // namespace

Volume noise_for(const Fdk& plan, unsigned seed, const std::vector<float>& scales) {
  Volume noise{{plan.views(), plan.rows, plan.columns}, {}};
  std::mt19937 random(seed);
  for (Index view = 0; view < plan.views(); ++view) {
    std::generate_n(std::back_inserter(noise.values), plan.rows * plan.columns,
                    [&] { return (float(random()) * 0x1p-31F - 1) * scales[view % scales.size()]; });
  }
  return noise;
}

ConeRunner::ConeRunner(Device& device, const Fdk& plan, Range slices, Index depth)
    : device_(&device),
      plan_(&plan),
      slices_(slices),
      depth_(depth),
      backprojector_(
          RM_FOR_EVERY_BACKEND(device, make_cone_backprojector)(plan, limits_of(plan, slices, depth), device, layout_)),
      workspace_(device, layout_) {}

Volume ConeRunner::reconstruct(const Volume& line_integrals, Index most_views) {
  const Framed<float> output(*device_, {slices_.size(), plan_->volume[1], plan_->volume[2]});
  for (const Range& slices : runs_of(slices_, depth_)) {
    make_slab(line_integrals,
              {slices, plan_->rows_sampled(slices), plan_->rows_needed(slices),
               frames_of(output.view(), {slices.begin - slices_.begin, slices.end - slices_.begin})},
              std::min(most_views, backprojector_->views_per_add()));
  }
  return {output.array().shape, output.download()};
}

void ConeRunner::make_slab(const Volume& line_integrals, const Slab& slab, Index views_per_add) {
  std::vector<float> rows;
  for (Index view = 0; view < plan_->views(); ++view) {
    const View3<const float> all = line_integrals.view();
    rows.insert(rows.end(), all.row(view, slab.rows_needed.begin), all.row(view, slab.rows_needed.end));
  }
  const Framed<float> input(*device_, {plan_->views(), slab.rows_needed.size(), plan_->columns}, rows);
  workspace_.queue().submit([&] {
    for (const Range& views : runs_of({0, plan_->views()}, views_per_add)) {
      backprojector_->add(frames_of(input.view(), views), views.begin, slab, workspace_);
    }
  });
  workspace_.queue().wait();
  std::ignore = input.download();  // Checks the frame.
}

Volume reconstruct(Device& device, const Fdk& plan, const Volume& line_integrals, Index depth) {
  return ConeRunner(device, plan, {0, plan.volume[0]}, depth).reconstruct(line_integrals);
}

double difference(const Volume& found, const Volume& expected) {
  return relative_rms({found.values.begin(), found.values.end()}, {expected.values.begin(), expected.values.end()});
}

void expect_matches_oracle(Device& device, std::string_view name, const Scene& scene, const std::vector<float>& scales,
                           Range slices) {
  constexpr Index affordable_samples = 300'000;
  if (slices.size() == 0) slices = {0, scene.volume[0]};
  Fdk plan = plan_of(scene);
  const Volume noise = noise_for(plan, 1, scales);
  const Box box{slices, Range{0, plan.volume[1]}, Range{0, plan.volume[2]}};
  const std::vector<Voxel> voxels = some_voxels(box, std::max<Index>(affordable_samples / plan.views(), 100));
  const std::vector<double> expected = oracle_voxels(plan, noise.view(), voxels);
  EXPECT_EQ(std::ranges::count(expected, 0) == std::ssize(expected), scene.blank) << name;
  const auto made_on = [&](Device& maker) { return ConeRunner(maker, plan, slices, slices.size()).reconstruct(noise); };

  std::string line = fmt::format("  {:44}", name);
  for (const Precision precision : {Precision::standard, Precision::high}) {
    plan.precision = precision;
    const Volume slab = made_on(device);
    const double error = error_of(slab, slices.begin, voxels, expected);
    EXPECT_LT(error, tolerance_of(precision)) << name << ", " << name_of(precision);
    line += fmt::format("  {} {:.1e}", name_of(precision), error);
    if (device.backend() == Backend::cpu || std::ssize(voxels) == count_of(box)) continue;
    EXPECT_LT(difference(slab, made_on(*cpu::open_device())), tolerance_of(precision))
        << name << ", " << name_of(precision) << ", against the CPU";
  }
  fmt::print("{}\n", line);
}

void expect_same_in_slabs(Device& device, std::string_view name, const Scene& scene, const std::vector<Index>& depths) {
  Fdk plan = plan_of(scene);
  const Volume noise = noise_for(plan, 2);
  std::string line = fmt::format("  {:44}", name);
  for (const Precision precision : {Precision::standard, Precision::high}) {
    plan.precision = precision;
    const Volume at_once = reconstruct(device, plan, noise, plan.volume[0]);
    double worst = 0;
    for (const Index depth : depths) {
      const double change = difference(reconstruct(device, plan, noise, depth), at_once);
      EXPECT_LT(change, 1e-5) << name << ", " << name_of(precision) << ", depth " << depth;
      worst = std::max(worst, change);
    }
    line += fmt::format("  {} {:.1e}", name_of(precision), worst);
  }
  fmt::print("{}\n", line);
}

void expect_masks(Device& device, const FieldOfView& field, const VoxelPlace& place, const Box& box) {
  const Framed<float> voxels(device, shape_of(box), std::vector<float>(count_of(box), 1));
  const QueueLease queue = device.lease_queue();
  queue->submit(
      [&] { RM_FOR_EVERY_BACKEND(device, mask)(field, place, {.slices = box[0], .voxels = voxels.view()}, *queue); });
  queue->wait();
  std::vector<float> expected;
  for (const Voxel& voxel : some_voxels(box, count_of(box))) {
    const auto at = [&](int axis) {
      const auto& row = place[axis];
      return row[0] * float(voxel.slice) + row[1] * float(voxel.y) + row[2] * float(voxel.x) + row[3];
    };
    expected.push_back(field_contains(field, at(0), at(1), at(2)) ? 1 : 0);
  }
  EXPECT_GT(std::ranges::count(expected, 0), count_of(box) / 10);
  EXPECT_GT(std::ranges::count(expected, 1), count_of(box) / 10);
  EXPECT_TRUE(voxels.download() == expected);
}

}  // namespace raymill::test
