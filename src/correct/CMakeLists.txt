raymill_layer(correct
  SOURCES cpu.cpp dead_rows.cpp flat_field.cpp kernels.cpp preprocessor.cpp step_site.cpp paganin/cpu.cpp paganin/plan.cpp
          stripes/plan.cpp stripes/cpu/lines.cpp stripes/cpu/modes.cpp stripes/cpu/sort.cpp zingers/cpu.cpp
  CUDA cuda.cu paganin/cuda.cu stripes/cuda/lines.cu stripes/cuda/modes.cu stripes/cuda/sort.cu zingers/cuda.cu
  OPENCL opencl/correct.cpp
  USES raymill_device raymill_filter)
raymill_opencl_program(correct correct correct/opencl/samples.cl correct/formulas.hpp correct/opencl/correct.cl)
# -O2 does not vectorise loops of unknown length.
set_source_files_properties(flat_field.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
