// IEEE binary16, converted by whichever compiler is at work.
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace raymill {

#ifdef __CUDACC__
using Half = __half;
#else
using Half = _Float16;
#endif

inline constexpr float largest_half = 65504.0F;

}  // namespace raymill
