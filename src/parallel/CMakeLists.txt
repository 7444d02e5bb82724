raymill_layer(parallel SOURCES plan.cpp fourier_plan.cpp cpu/methods.cpp cpu/direct.cpp cpu/tile.cpp cpu/fourier.cpp cpu/spread.cpp cpu/grid.cpp USES raymill_filter)
