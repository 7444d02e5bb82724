raymill_layer(correct SOURCES kernels.cpp cpu.cpp flat_field.cpp CUDA cuda.cu USES raymill_device)
