raymill_layer(filter
  SOURCES response.cpp cpu.cpp gap_weights.cpp CUDA cuda_lines.cu cuda_rows.cu OPENCL opencl_rows.cpp USES raymill_device)
raymill_opencl_program(filter rows filter/formulas.hpp filter/opencl_rows.cl)
