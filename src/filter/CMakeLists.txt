raymill_layer(filter SOURCES response.cpp cpu.cpp USES raymill_device)
