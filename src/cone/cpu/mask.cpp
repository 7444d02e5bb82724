#include "cone/kernels.hpp"
#include "device/cpu/team.hpp"

namespace raymill::cpu {

void mask(const FieldOfView& field, const VoxelPlace& place, const Slab& slab, Queue& /*queue*/) {
  const View3<float> voxels = slab.voxels;
  for_each_run_of_rows({voxels.frames, voxels.rows, voxels.columns}, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index frame = row / voxels.rows;
      const Index y = row % voxels.rows;
      const auto slice = float(slab.slices.begin + frame);
      for (Index x = 0; x < voxels.columns; ++x) {
        const auto at = [&](const auto& axis) {
          return axis[0] * slice + axis[1] * float(y) + axis[2] * float(x) + axis[3];
        };
        if (!field_contains(field, at(place[0]), at(place[1]), at(place[2]))) voxels(frame, y, x) = 0;
      }
    }
  });
}

}  // namespace raymill::cpu
