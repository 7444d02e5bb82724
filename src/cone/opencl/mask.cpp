#include "cone/kernels.hpp"
#include "device/opencl/launch.hpp"

namespace raymill::opencl {

extern const char* const mask_text;

void mask(const FieldOfView& field, const VoxelPlace& place, const Slab& slab, Queue& queue) {
  launch_rows(queue, {mask_text}, "mask", slab.voxels.frames * slab.voxels.rows, field, place[0], place[1], place[2],
              int(slab.slices.begin), slab.voxels);
}

}  // namespace raymill::opencl
