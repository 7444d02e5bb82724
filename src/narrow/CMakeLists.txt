raymill_layer(narrow SOURCES cpu.cpp USES raymill_device)
