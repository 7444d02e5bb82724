// Comes before every program. It lets OpenCL C read the shared formulas, and names the arguments that `launch` sets.

#define RM_FN static inline
#define RM_GLOBAL __global
#define RM_DEFAULT(value)
#define constexpr const
#define nullptr 0

typedef long Index;
typedef ulong uint64_t;

// The formulas use C's names for float functions, which OpenCL overloads instead.
#define atan2f atan2
#define ceilf ceil
#define copysignf copysign
#define cosf cos
#define expf exp
#define fabsf fabs
#define floorf floor
#define fmaf fma
#define fmaxf fmax
#define fminf fmin
#define hypotf hypot
#define logf log
#define powf pow
#define rintf rint
#define sinf sin
#define sqrtf sqrt

/// The parameters that a pointer fills. No two may reach an element that either writes.
#define RM_POINTER(Type, name) __global Type* restrict name##_buffer, long name##_offset

/// Declares `name`, in the kernel's body, for an `RM_POINTER` or an `RM_VIEW`.
#define RM_OPEN(Type, name) __global Type* const name = (__global Type*)((__global char*)name##_buffer + name##_offset)

/// `View3` without its pointer.
typedef struct {
  Index frames, rows, columns, frame_stride, row_stride;
} Extent;

/// The parameters that a `View3` or an `Array` fills. Its sizes are in `name_extent`.
#define RM_VIEW(Type, name) RM_POINTER(Type, name), Extent name##_extent
#define RM_ROW(name, frame, row) (name + (frame) * name##_extent.frame_stride + (row) * name##_extent.row_stride)

/// Under `launch_rows`: declares this group's frame and row. Frames run fastest, so that tables by row stay in cache.
#define RM_THIS_ROW(frame, row, name)                                   \
  const int frame = (uint)get_group_id(0) % (uint)name##_extent.frames; \
  const int row = (uint)get_group_id(0) / (uint)name##_extent.frames

/// Under `launch_rows`: this work-item's share of a row.
#define RM_FOR_COLUMNS(column, name) \
  for (int column = get_local_id(0); column < (int)name##_extent.columns; column += get_local_size(0))

/// Adds to a little-endian 64-bit count, since OpenCL 1.2 promises only 32-bit atomics.
RM_FN void add_to_count(volatile __global uint* count, uint more) {
  if (more > 0 && atomic_add(count, more) > UINT_MAX - more) atomic_inc(count + 1);
}
