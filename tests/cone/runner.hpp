// Runs cone-beam kernels on noise, and measures the result.
#pragma once

#include <memory>
#include <string_view>

#include "cone/kernels.hpp"
#include "cone/scenes.hpp"
#include "kernels/slabs.hpp"

namespace raymill::test {

/// The greatest relative RMS error allowed.
constexpr double tolerance_of(Precision precision) { return precision == Precision::high ? 2e-5 : 2e-3; }

/// Line integrals (view, row, column) from -1 to 1, with view v times `scales[v % scales.size()]`.
Volume noise_for(const Fdk& plan, unsigned seed, const std::vector<float>& scales = {1});

/// A back-projector with its workspace. It gets only the rows that it needs, and reads and writes `Framed` arrays.
class ConeRunner {
 public:
  /// Makes `slices` in slabs of `depth`. The plan must outlive it.
  ConeRunner(Device& device, const Fdk& plan, Range slices, Index depth);

  /// Each `add` brings as many views as it may, up to `most_views`.
  Volume reconstruct(const Volume& line_integrals, Index most_views = 1 << 20);

 private:
  void make_slab(const Volume& line_integrals, const Slab& slab, Index views_per_add);

  Device* device_;
  const Fdk* plan_;
  Range slices_;
  Index depth_;
  Layout layout_;
  std::unique_ptr<ConeBackprojector> backprojector_;
  Workspace workspace_;
};

/// All the slices.
Volume reconstruct(Device& device, const Fdk& plan, const Volume& line_integrals, Index depth);

/// Relative RMS over all voxels.
double difference(const Volume& found, const Volume& expected);

/// Compares one slab with the oracle at both precisions, and prints the errors. Where the oracle can afford only a
/// sample, a GPU's voxels are also all compared with the CPU's. With no `slices` it makes all.
void expect_matches_oracle(Device& device, std::string_view name, const Scene& scene,
                           const std::vector<float>& scales = {1}, Range slices = {});

/// Compares slabs of each depth with one slab of all the slices, at both precisions, and prints the worst.
void expect_same_in_slabs(Device& device, std::string_view name, const Scene& scene, const std::vector<Index>& depths);

/// Masks ones, and compares them with the formula.
void expect_masks(Device& device, const FieldOfView& field, const VoxelPlace& place, const Box& box);

}  // namespace raymill::test
