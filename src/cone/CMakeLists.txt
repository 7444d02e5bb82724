raymill_layer(cone
  SOURCES detector.cpp fdk.cpp fdk_filter.cpp gpu_plan.cpp grid.cpp orbit.cpp plan.cpp
  CUDA cuda/backprojector.cu cuda/fan.cu cuda/general.cu cuda/staged.cu
  OPENCL opencl/backprojector.cpp opencl/mask.cpp
  USES raymill_filter)
target_sources(raymill_cone PRIVATE cpu/backprojector.cpp cpu/mask.cpp cpu/rows.cpp cpu/shadow.cpp cpu/tile.cpp cpu/views.cpp)
# The compiler makes vectors of the shared formulas, and lifts their constant parts out of loops.
set_source_files_properties(cpu/rows.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math")
# Spares each reciprocal its check for subnormal numbers.
set_source_files_properties(cuda/fan.cu cuda/general.cu cuda/staged.cu PROPERTIES COMPILE_OPTIONS -ftz=true)
raymill_opencl_program(cone cone_rows filter/formulas.hpp cone/formulas.hpp cone/opencl/rows.cl)
raymill_opencl_program(cone cone_general cone/formulas.hpp cone/opencl/arguments.hpp cone/opencl/local_view.cl cone/opencl/general.cl)
raymill_opencl_program(cone cone_staged cone/formulas.hpp cone/opencl/arguments.hpp cone/opencl/local_view.cl cone/opencl/staged.cl)
raymill_opencl_program(cone mask cone/field_of_view.hpp cone/opencl/mask.cl)
