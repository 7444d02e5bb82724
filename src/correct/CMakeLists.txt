raymill_layer(correct SOURCES kernels.cpp cpu.cpp flat_field.cpp preprocessor.cpp CUDA cuda.cu USES raymill_device)
