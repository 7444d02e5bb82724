raymill_layer(narrow SOURCES cpu.cpp CUDA cuda.cu USES raymill_device)
