raymill_layer(correct SOURCES kernels.cpp USES raymill_device)
