raymill_layer(parallel SOURCES align.cpp cpu/align.cpp plan.cpp fourier_plan.cpp gpu_plan.cpp cpu/methods.cpp cpu/direct.cpp cpu/tile.cpp cpu/fourier.cpp cpu/spread.cpp cpu/grid.cpp
  CUDA cuda/align.cu cuda/direct.cu cuda/direct_hopper.cu cuda/direct_plain.cu cuda/direct_tensor.cu cuda/fourier.cu cuda/gather.cu cuda/methods.cpp
  OPENCL opencl/align.cpp opencl/direct.cpp opencl/fourier.cpp opencl/gather.cpp opencl/methods.cpp
  USES raymill_filter)
raymill_opencl_program(parallel direct parallel/opencl/direct_view.hpp parallel/opencl/direct.cl)
raymill_opencl_program(parallel fourier parallel/fourier_formulas.hpp filter/pair_formulas.hpp parallel/opencl/fourier.cl)
raymill_opencl_program(parallel gather parallel/fourier_formulas.hpp parallel/opencl/gather.cl)
# The hardware's own square root and exponential are good to 1e-6 in a weight, and three times as quick.
set_source_files_properties(cuda/gather.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
set_source_files_properties(cpu/align.cpp PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-ffinite-math-only;-fno-signed-zeros")
raymill_opencl_program(parallel align parallel/align_formulas.hpp parallel/opencl/align.cl)
