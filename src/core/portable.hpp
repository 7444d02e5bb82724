// Marks a formula that every back end compiles, so that it is written once.
#pragma once

#ifdef __CUDACC__
#define RM_HD __host__ __device__
#else
#define RM_HD
#endif

#define RM_FN RM_HD inline
