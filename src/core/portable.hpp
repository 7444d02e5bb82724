// Marks a formula that every back end compiles, so that it is written once. OpenCL's side of these macros is in
// device/opencl/preamble.cl, and docs/opencl.md says what such a formula may use.
#pragma once

#ifdef __CUDACC__
#define RM_HD __host__ __device__
#else
#define RM_HD
#endif

#define RM_FN RM_HD inline

/// Before the type of a pointer into the device's memory.
#define RM_GLOBAL

/// A member's initialiser, which C does not allow.
#define RM_DEFAULT(...) = __VA_ARGS__
