set(cold features.cpp frames.cpp keys.cpp open.cpp par_file.cpp statements.cpp)
raymill_layer(pyhst SOURCES ${cold} transposed.cpp USES raymill_io raymill_options)
# For these a quick build counts for more.
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -O1)
