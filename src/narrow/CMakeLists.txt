raymill_layer(narrow SOURCES cpu.cpp CUDA cuda.cu OPENCL opencl.cpp USES raymill_device)
raymill_opencl_program(narrow narrow narrow/formulas.hpp narrow/opencl.cl)
