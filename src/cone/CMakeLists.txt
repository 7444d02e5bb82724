raymill_layer(cone SOURCES fdk.cpp USES raymill_filter)
