raymill_layer(correct SOURCES kernels.cpp cpu.cpp USES raymill_device)
