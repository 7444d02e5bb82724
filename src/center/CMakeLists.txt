raymill_layer(center SOURCES arc.cpp cone.cpp conjugates.cpp evidence.cpp junctions.cpp lines.cpp match.cpp misfit.cpp
  parallel.cpp samples.cpp USES raymill_filter)
# Their loops are plain enough for the compiler to vectorise.
set_source_files_properties(lines.cpp match.cpp PROPERTIES COMPILE_OPTIONS -O3)
