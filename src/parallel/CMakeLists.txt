raymill_layer(parallel SOURCES plan.cpp fourier_plan.cpp USES raymill_filter)
