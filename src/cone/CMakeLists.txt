raymill_layer(cone SOURCES fdk.cpp USES raymill_filter)
target_sources(raymill_cone PRIVATE cpu/backprojector.cpp cpu/mask.cpp cpu/rows.cpp cpu/views.cpp)
set_source_files_properties(cpu/rows.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
