raymill_layer(filter SOURCES response.cpp USES raymill_device)
