typedef struct {
  float of_slice, of_y, of_x, origin;
} Axis;

RM_FN float along(Axis axis, float slice, float y, float x) {
  return axis.of_slice * slice + axis.of_y * y + axis.of_x * x + axis.origin;
}

__kernel void mask(FieldOfView field, Axis world_x, Axis world_y, Axis world_z, int first_slice,
                   RM_VIEW(float, voxels)) {
  RM_OPEN(float, voxels);
  RM_THIS_ROW(frame, y, voxels);
  const float slice = first_slice + frame;
  RM_FOR_COLUMNS(x, voxels) {
    if (!field_contains(field, along(world_x, slice, y, x), along(world_y, slice, y, x), along(world_z, slice, y, x))) {
      RM_ROW(voxels, frame, y)[x] = 0;
    }
  }
}
