raymill_layer(rtk SOURCES adaptors.cpp files.cpp median.cpp reader.cpp rtkfdk.cpp USES raymill_jobs)
# -O2 does not vectorise loops of unknown length.
set_source_files_properties(adaptors.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
# A pixel that lies just at its limit must fare the same with every instruction set.
set_source_files_properties(median.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
